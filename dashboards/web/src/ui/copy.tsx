import { useEffect, useState } from "preact/hooks";
import { visibleCommand } from "../model/commands";

async function copy(text: string): Promise<void> {
  if (isSecureContext) return navigator.clipboard.writeText(text);
  // Over plain HTTP, as on many lab networks, only the older way exists.
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  if (!copied) throw new Error("The browser refused to copy.");
}

export function CopyButton({ text, label = "Copy" }: { text: () => string; label?: string }) {
  const [outcome, setOutcome] = useState("");
  useEffect(() => {
    if (!outcome) return;
    const timer = setTimeout(() => setOutcome(""), 2000);
    return () => clearTimeout(timer);
  }, [outcome]);

  function click() {
    copy(text()).then(
      () => setOutcome("✓ Copied"),
      () => setOutcome("✕ Could not copy"),
    );
  }

  return (
    <button type="button" aria-live="polite" onClick={click}>
      {outcome || label}
    </button>
  );
}

export function Command({ text }: { text: string }) {
  const shown = visibleCommand(text);
  return (
    <>
      <div class="command">
        <code>{shown}</code>
        <CopyButton text={() => shown} />
      </div>
      {/[⏎�]/.test(shown) && (
        <small class="error">This command held line breaks (⏎) or invisible characters (�). Read it before use.</small>
      )}
    </>
  );
}
