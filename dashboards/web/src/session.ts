import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { request, storeToken } from "./api/client";
import { refresh } from "./api/resource";
import type { Caller } from "./api/types";

export const CallerContext = createContext<Caller | undefined>(undefined);

export function useCaller(): Caller | undefined {
  return useContext(CallerContext);
}

export function useMayTriage(): boolean {
  return useCaller()?.roles.some((role) => role === "triage" || role === "admin") ?? false;
}

/** Keeps the token only once the server has accepted it. */
export async function signIn(token: string): Promise<void> {
  if (!/^[\x21-\x7e]+$/.test(token)) throw new Error("A token is one word of ASCII characters. Paste it again.");
  await request<Caller>("/whoami", { token });
  storeToken(token);
  refresh();
}

export function signOut(): void {
  storeToken(null);
  location.reload(); // nothing that was read with the token stays on the page
}
