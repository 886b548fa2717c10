// The filter boxes. The server's search follows the same rules, in server/explain/layer_filter.h.

/** As a keyboard can type it: 1×1 is 1x1, and 64→256 is 64->256. */
function typed(text: string): string {
  return text.toLowerCase().replaceAll("×", "x").replaceAll("→", "->");
}

/** A number is found only whole: 102 is not in n1024. */
function patternOf(word: string): RegExp {
  const literal = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp((/^\d/.test(word) ? "(?<!\\d)" : "") + literal + (/\d$/.test(word) ? "(?!\\d)" : ""));
}

/**
 * A test for rows that hold every word of `query`, in what they show or in their problem's key. A bare size such as
 * 1x1 is not looked for in the key, where nearly every stride and dilation would match it.
 */
export function matcher(query: string): (key: string, shown: () => (string | undefined)[]) => boolean {
  const words = typed(query).split(/\s+/).filter(Boolean);
  const wanted = words.map((word) => ({ pattern: patternOf(word), inKey: !/^\d+(x\d+)+$/.test(word) }));
  if (wanted.length === 0) return () => true;
  return (key, shown) => {
    const text = typed(shown().join(" "));
    return wanted.every(({ pattern, inKey }) => pattern.test(text) || (inKey && pattern.test(typed(key))));
  };
}
