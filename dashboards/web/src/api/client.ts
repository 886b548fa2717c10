import type { ProblemDetails } from "./types";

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
  token?: string | null;
}

async function refusal(response: Response): Promise<ApiError> {
  // A proxy in front of the server answers with a page of its own.
  const problem = (await response.json().catch(() => null)) as ProblemDetails | null;
  return new ApiError(response.status, problem?.detail ?? `The server answered ${response.status}.`);
}

/** Sends a request to a path below /api/v1. Throws ApiError unless it succeeds. */
export async function send(path: string, options: Options = {}): Promise<Response> {
  const { method, body, signal, token = storedToken() } = options;
  const headers: Record<string, string> = {};
  if (token) headers["Authorization"] = `Bearer ${token}`;
  if (body) headers["Content-Type"] = "application/json";
  const response = await fetch(`/api/v1${path}`, { method, headers, signal, body: JSON.stringify(body) }).catch(() => {
    throw new ApiError(0, "The server did not answer. Check your connection, and that convwatch-server is running.");
  });
  if (!response.ok) throw await refusal(response);
  return response;
}

export async function request<T>(path: string, options?: Options): Promise<T> {
  return (await (await send(path, options)).json()) as T;
}

export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}

export function hasStatus(error: Error | undefined, ...statuses: number[]): boolean {
  return error instanceof ApiError && statuses.includes(error.status);
}
