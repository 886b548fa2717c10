import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { request, storeToken, tokenLapsed } from "./api/client";
import { refresh } from "./api/resource";
import type { Caller } from "./api/types";

export const CallerContext = createContext<Caller | undefined>(undefined);

export function useCaller(): Caller | undefined {
  return useContext(CallerContext);
}

/** In a token's targets, * stands for any text. */
function covers(pattern: string, target: string): boolean {
  const literals = pattern.split("*").map((part) => part.replace(/[\\^$.+?()[\]{}|]/g, "\\$&"));
  return new RegExp(`^${literals.join(".*")}$`).test(target);
}

export function mayTriage(caller: Caller | undefined, target: string): boolean {
  const { roles = [], targets = [] } = caller ?? {};
  const hasRole = roles.some((role) => role === "triage" || role === "admin");
  return hasRole && (targets.length === 0 || targets.some((pattern) => covers(pattern, target)));
}

export function useMayTriage(target: string): boolean {
  return mayTriage(useCaller(), target);
}

/** Keeps the token only once the server has accepted it. */
export async function signIn(token: string): Promise<void> {
  if (!/^[\x21-\x7e]+$/.test(token)) throw new Error("A token is one word of ASCII characters. Paste it again.");
  await request<Caller>("/whoami", { token });
  storeToken(token);
  tokenLapsed.set(false);
  refresh();
}

export function signOut(): void {
  storeToken(null);
  location.reload(); // nothing that was read with the token stays on the page
}
