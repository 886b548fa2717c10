import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { storedToken, tokenLapsed } from "../api/client";
import { useObserved } from "../observable";
import { navigate, useAddress, withQuery } from "../router";
import { signOut, useCaller } from "../session";
import { theme, toggleTheme } from "../theme";

const TABS = [
  ["/", "Overview"],
  ["/incidents", "Incidents"],
  ["/builds", "Builds"],
  ["/heatmap", "Heat map"],
  ["/runs", "Runs"],
  ["/compare", "Compare"],
] as const;

function SearchBox() {
  const input = useRef<HTMLInputElement>(null);
  const address = useAddress();
  const query = address.pathname === "/search" ? (address.searchParams.get("q") ?? "") : "";
  useEffect(() => {
    if (input.current) input.current.value = query;
  }, [query]);
  useEffect(() => {
    const focusOnSlash = (event: KeyboardEvent) => {
      if (event.key !== "/" || (event.target as Element).matches("input, textarea, select")) return;
      event.preventDefault();
      input.current?.focus();
      input.current?.select();
    };
    addEventListener("keydown", focusOnSlash);
    return () => removeEventListener("keydown", focusOnSlash);
  }, []);

  function submit(event: Event) {
    event.preventDefault();
    // A command pasted over several lines arrives as one, with its backslashes.
    navigate(withQuery("/search", { q: input.current?.value.replace(/\s\\(?=\s|-|$)/g, " ").trim() }));
  }

  return (
    <form role="search" onSubmit={submit}>
      <input
        ref={input}
        type="search"
        aria-label="Search"
        aria-keyshortcuts="/"
        placeholder="Layer, solver or MIOpenDriver command"
        spellcheck={false}
      />
      <kbd aria-hidden="true">/</kbd>
    </form>
  );
}

function Account() {
  const caller = useCaller();
  const { pathname, search } = useAddress();
  if (storedToken()) return <button onClick={signOut}>Sign out {caller?.name}</button>;
  if (!caller?.auth || pathname === "/sign-in") return null;
  return (
    <a class="button" href={withQuery("/sign-in", { next: pathname + search })}>
      Sign in
    </a>
  );
}

export function Shell({ children }: { children: ComponentChildren }) {
  const section = `/${useAddress().pathname.split("/")[1]}`;
  const lapsed = useObserved(tokenLapsed);
  const otherTheme = useObserved(theme) === "dark" ? "Light theme" : "Dark theme";
  return (
    <>
      <a class="skip" href="#content">
        Skip to the content
      </a>
      <header class="top">
        <a class="brand" href="/">
          <img src="/icon.svg" alt="" width={22} height={22} /> convwatch
        </a>
        <nav aria-label="Views">
          {TABS.map(([path, label]) => (
            <a key={path} href={path} aria-current={path === section ? "page" : undefined}>
              {label}
            </a>
          ))}
        </nav>
        <SearchBox />
        <div class="cluster account">
          <button onClick={toggleTheme} aria-label={otherTheme} title={otherTheme}>
            ◐
          </button>
          <Account />
        </div>
      </header>
      <main id="content" tabIndex={-1}>
        {lapsed && (
          <p class="card" role="status">
            The server no longer accepts the token that this browser kept, so you are signed out.
          </p>
        )}
        {children}
      </main>
    </>
  );
}
