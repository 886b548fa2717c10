import { useLayoutEffect, useState } from "preact/hooks";

/** A value outside the component tree that components follow with useObserved. */
export class Observable<T> {
  readonly listeners = new Set<(value: T) => void>();

  constructor(public value: T) {}

  set(value: T): void {
    this.value = value;
    for (const listener of this.listeners) listener(value);
  }
}

export function useObserved<T>(source: Observable<T>): T {
  const [, setSeen] = useState(source.value);
  useLayoutEffect(() => {
    source.listeners.add(setSeen);
    setSeen(source.value);
    return () => source.listeners.delete(setSeen);
  }, [source]);
  return source.value;
}
