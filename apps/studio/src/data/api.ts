// Requests to the server, with the token from the link that it printed.
import { parseExactly } from './feed';

interface Problem {
  error: string;
  file?: string;
  line?: number;
  column?: number;
}

export class ApiError extends Error {
  /** The status is 0 if the server did not answer. */
  constructor(
    readonly status: number,
    readonly problem: Problem,
  ) {
    super(problem.error);
  }
}

export function setToken(token: string): void {
  sessionStorage.setItem('token', token.replace(/^.*#token=/, '').replace(/[^\w-]/g, ''));
}

/** Also takes it out of the address bar, so that a copied link does not carry it. */
export function takeTokenFromLink(): void {
  if (!location.hash.startsWith('#token=')) return;
  setToken(location.hash);
  history.replaceState(null, '', location.pathname);
}

export async function open(path: string, options: RequestInit): Promise<Response> {
  const headers = { ...options.headers, Authorization: `Bearer ${sessionStorage.getItem('token') ?? ''}` };
  const response = await fetch(`api/${path}`, { ...options, headers }).catch((error: Error) => {
    const mayHaveChanged = error.name === 'TimeoutError' && options.method && options.method !== 'GET';
    const doubt = mayHaveChanged ? ' It may still carry this out.' : '';
    throw new ApiError(0, { error: `The server does not answer.${doubt}` });
  });
  if (response.ok) return response;
  const problem: Problem = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  throw new ApiError(response.status, problem);
}

/** It gives up after that many seconds. */
function ask(method: string, path: string, body?: object, headers = {}, patience = 15): Promise<Response> {
  return open(path, {
    method,
    headers,
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(patience * 1000),
  });
}

export async function send<T = void>(method: string, path: string, body?: object, patience?: number): Promise<T> {
  const response = await ask(method, path, body, {}, patience);
  return response.status === 204 ? (undefined as T) : parseExactly(await response.text());
}

export function get<T>(path: string): Promise<T> {
  return send('GET', path, undefined, 10);
}

export async function load<T>(path: string): Promise<{ content: T; version: string }> {
  const response = await ask('GET', path);
  return { content: await response.json(), version: response.headers.get('ETag') ?? '' };
}

/**
 * Saves or deletes a file, and gives its new version. It fails with status 412 unless the file is still `version`,
 * where an empty one means that there is no such file. Without a version it overwrites.
 */
export async function store(path: string, content: object | undefined, version?: string): Promise<string> {
  const condition = version === undefined ? {} : version ? { 'If-Match': version } : { 'If-None-Match': '*' };
  return (await ask(content ? 'PUT' : 'DELETE', path, content, condition)).headers.get('ETag') ?? '';
}

export function pathOf(collection: string, name: string): string {
  return `${collection}/${encodeURIComponent(name)}`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
