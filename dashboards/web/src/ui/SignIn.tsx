import { useState } from "preact/hooks";
import { asError } from "../api/client";
import { signIn } from "../session";

export function SignIn({ then }: { then?: () => void }) {
  const [token, setToken] = useState("");
  const [error, setError] = useState<Error>();

  function submit(event: Event) {
    event.preventDefault();
    signIn(token.trim()).then(then, (thrown: unknown) => setError(asError(thrown)));
  }

  return (
    <form class="sign-in" onSubmit={submit}>
      <label class="field">
        Token
        <input type="password" required value={token} onInput={(event) => setToken(event.currentTarget.value)} />
      </label>
      <button class="primary">Sign in</button>
      <small class={error ? "error" : "muted"} role={error && "alert"}>
        {error ? (
          `✕ ${error.message}`
        ) : (
          <>
            The server's operator makes one with{" "}
            <code>convwatch-server --data-dir DIR token create NAME --role triage</code>. This browser keeps it until
            you sign out.
          </>
        )}
      </small>
    </form>
  );
}
