// Filters that keep their value in the address.
import { useEffect, useRef, useState } from "preact/hooks";
import { branchesOf, defaultBranch, useTargets } from "../api/targets";
import { setQuery, useParam } from "../router";

export type Option = readonly [value: string, label: string];

export function asOptions(values: readonly string[]): Option[] {
  return values.map((value) => [value, value]);
}

interface SelectProps {
  label: string;
  value: string;
  options: readonly Option[];
  onChange: (value: string) => void;
}

export function Select({ label, value, options, onChange }: SelectProps) {
  // A link may name a value that is not on offer; show it rather than another.
  const all = options.some(([known]) => known === value) ? options : [[value, value || "Choose…"], ...options];
  return (
    <label class="field">
      <span>{label}</span>
      <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {all.map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

interface ParamProps {
  label: string;
  param: string;
  options: readonly Option[]; // the first is the default, with the value ""
}

export function ParamSelect({ label, param, options }: ParamProps) {
  const value = useParam(param);
  return <Select label={label} value={value} options={options} onChange={(next) => setQuery({ [param]: next })} />;
}

export function ParamSwitch({ label, param, options }: ParamProps) {
  const value = useParam(param);
  return (
    <div class="field" role="group" aria-label={label}>
      <span>{label}</span>
      <div class="switch">
        {options.map(([option, text]) => (
          <button key={option} aria-pressed={option === value} onClick={() => setQuery({ [param]: option })}>
            {text}
          </button>
        ))}
      </div>
    </div>
  );
}

const TYPING_PAUSE_MS = 150;

/** One visit to the box makes one entry in the browser's history, however much is typed. */
export function ParamText({ label, param, hint }: { label: string; param: string; hint: string }) {
  const value = useParam(param);
  const [draft, setDraft] = useState<string>();
  const pushed = useRef(false);
  useEffect(() => {
    if (draft === undefined) return;
    const timer = setTimeout(() => {
      setQuery({ [param]: draft }, pushed.current ? "replace" : "push");
      pushed.current = true;
      setDraft((latest) => (latest === draft ? undefined : latest));
    }, TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [draft, param]);
  return (
    <label class="field grow">
      <span>{label}</span>
      <input
        type="search"
        placeholder={hint}
        spellcheck={false}
        value={draft ?? value}
        onFocus={() => (pushed.current = false)}
        onInput={(event) => setDraft(event.currentTarget.value)}
      />
    </label>
  );
}

/** The branches with a history of their own, where there is a choice. `none` names what no choice shows. */
export function BranchFilter({ target, none }: { target: string; none?: string }) {
  const value = useParam("branch");
  const targets = useTargets().data?.targets.filter(({ name }) => !target || name === target) ?? [];
  const names = [...new Set(targets.flatMap(branchesOf))];
  const [usual = "main", ...others] = new Set(targets.map(defaultBranch));
  const unset = none ?? (others.length > 0 ? "Each target's default" : undefined);
  if (names.length < 2 && (!value || value === usual)) return null;
  return (
    <Select
      label="Branch"
      value={value || (unset ? "" : usual)}
      options={[...(unset ? [["", unset] as const] : []), ...asOptions(names)]}
      onChange={(branch) => setQuery({ branch })}
    />
  );
}

export function TargetFilter() {
  const names = useTargets().data?.targets.map((target) => target.name) ?? [];
  return (
    <Select
      label="Target"
      value={useParam("target")}
      options={[["", "All targets"], ...asOptions(names)]}
      onChange={(target) => setQuery({ target, suite: null })}
    />
  );
}
