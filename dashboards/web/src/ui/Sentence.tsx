// What stands out of the server's sentences, and what steps back. The text itself is never changed.
const LOUD = /((?:[\d.,]+[x%] (?:slower|faster))|wrong results?|did not arrive|above 2\^\d+ \w+)/;
const QUIET = /( \(\w{12,}\))/; // a solver's long name

export function Sentence({ text }: { text: string }) {
  const stress = (part: string) => part.split(LOUD).map((words, i) => (i % 2 ? <b key={i}>{words}</b> : words));
  return (
    <>
      {text.split(QUIET).map((part, i) =>
        i % 2 ? (
          <span key={i} class="muted">
            {part}
          </span>
        ) : (
          stress(part)
        ),
      )}
    </>
  );
}
