import axios, { type AxiosError, type AxiosInstance } from 'axios';
import type { Endpoint, RequestOf, ResponseOf } from './endpoint';

const TIMEOUT_MS = 120_000;

/** An RFC 9457 problem document. */
export interface ProblemDocument extends Record<string, unknown> {
  status: number;
  detail: string;
}

export class ApiError extends Error {
  override readonly name = 'ApiError';

  constructor(
    message: string,
    /** Absent when no Flintwheel service answered. */
    readonly problem?: ProblemDocument,
  ) {
    super(message);
  }

  /** Whether the same request may work a little later. */
  get passing(): boolean {
    return this.problem === undefined || this.problem.status === 503;
  }
}

export interface CallOptions {
  headers?: Record<string, string>;
  /** The body of an endpoint that takes no JSON. */
  rawBody?: unknown;
  signal?: AbortSignal;
  /** 0 waits for as long as the work takes. */
  timeoutMs?: number;
}

type AnyRequest = { params?: Record<string, string>; query?: unknown; body?: unknown };
type Refusal = AxiosError<Partial<ProblemDocument> | undefined>;

export class ApiClient {
  readonly #http: AxiosInstance;

  constructor(
    readonly url: string,
    token: string,
  ) {
    this.#http = axios.create({
      baseURL: url,
      headers: { Authorization: `Bearer ${token}` },
      maxRedirects: 0,
      // A proxy from the environment cannot reach this machine's loopback.
      proxy: /^https?:\/\/(localhost|127\.0\.0\.1|\[::1\])([:/]|$)/.test(url) ? false : undefined,
    });
  }

  async call<E extends Endpoint>(
    endpoint: E,
    request: RequestOf<E>,
    options: CallOptions = {},
  ): Promise<ResponseOf<E>> {
    const { params = {}, query, body } = request as AnyRequest;
    try {
      const response = await this.#http.request<ResponseOf<E>>({
        method: endpoint.method,
        url: endpoint.path.replace(/:(\w+)/g, (_match, name: string) =>
          encodeURIComponent(params[name] ?? ''),
        ),
        params: query,
        data: options.rawBody ?? body,
        headers: { 'Content-Type': endpoint.rawBody ?? 'application/json', ...options.headers },
        signal: options.signal,
        timeout: options.timeoutMs ?? TIMEOUT_MS,
      });
      return response.data;
    } catch (error) {
      // Not kept as the cause: an axios error holds the token.
      throw this.toApiError(error as Refusal);
    }
  }

  private toApiError({ response, code, message }: Refusal): ApiError {
    if (response?.data?.detail) return new ApiError(response.data.detail, response.data as ProblemDocument);
    const cause = response ? `HTTP ${response.status} from something else` : (code ?? message);
    return new ApiError(
      `Flintwheel does not answer at ${this.url} (${cause}). Check the URL, or start it with \`flintwheel dev\`.`,
    );
  }
}
