import { learnFacts } from "../model/problem";
import { Observable } from "../observable";
import type { ProblemDetails, ProblemFacts } from "./types";

const TOKEN_KEY = "convwatch.token";

export class ApiError extends Error {
  /** `status` is 0 where the server did not answer. */
  constructor(
    readonly status: number,
    detail: string,
  ) {
    super(detail);
  }
}

/** Whether the server has refused the token that this browser kept, which is then forgotten. */
export const tokenLapsed = new Observable(false);

export function storedToken(): string | null {
  return localStorage.getItem(TOKEN_KEY);
}

export function storeToken(token: string | null): void {
  if (token === null) localStorage.removeItem(TOKEN_KEY);
  else localStorage.setItem(TOKEN_KEY, token);
}

interface Options {
  method?: "GET" | "PATCH";
  body?: object;
  signal?: AbortSignal;
  token?: string | null; // instead of the stored one
  ifMatch?: string | null;
}

async function refusal(response: Response): Promise<ApiError> {
  // A proxy in front of the server answers with a page of its own.
  const problem = (await response.json().catch(() => null)) as ProblemDetails | null;
  return new ApiError(response.status, problem?.detail ?? `The server answered ${response.status}.`);
}

/** Sends a request to a path below /api/v1. Throws ApiError unless it succeeds. */
export async function send(path: string, options: Options = {}): Promise<Response> {
  const { method, body, signal, ifMatch, token = storedToken() } = options;
  const headers: Record<string, string> = {};
  if (token) headers["Authorization"] = `Bearer ${token}`;
  if (ifMatch) headers["If-Match"] = ifMatch;
  if (body) headers["Content-Type"] = "application/json";
  const response = await fetch(`/api/v1${path}`, { method, headers, signal, body: JSON.stringify(body) }).catch(() => {
    throw new ApiError(0, "The server did not answer. Check your connection, and that convwatch-server is running.");
  });
  if (response.status === 401 && token && options.token === undefined) {
    if (token === storedToken()) {
      storeToken(null);
      tokenLapsed.set(true);
    }
    // A revoked token must not see less than a stranger.
    if (method !== "PATCH") return send(path, { ...options, token: null });
  }
  if (!response.ok) throw await refusal(response);
  return response;
}

export async function read<T>(response: Response): Promise<T> {
  const answer = (await response.json()) as T & { problems?: Record<string, ProblemFacts> };
  learnFacts(answer.problems ?? {});
  return answer;
}

export async function request<T>(path: string, options?: Options): Promise<T> {
  return read<T>(await send(path, options));
}

export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}

export function hasStatus(error: Error | undefined, ...statuses: number[]): boolean {
  return error instanceof ApiError && statuses.includes(error.status);
}
