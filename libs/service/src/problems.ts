import { STATUS_CODES } from 'node:http';
import type { ErrorRequestHandler, Response } from 'express';
import { recordOf } from './authenticator';
import { describeError } from './logger';
import { Refusal, STATUS_OF } from './refusal';
import type { Runtime } from './runtime';
import type { Secrets } from './secrets';

interface Problem {
  status: number;
  detail: string;
}

export function sendProblem(response: Response, problem: Problem, scrub?: Secrets['scrubJson']): void {
  if (problem.status === 401) response.set('WWW-Authenticate', 'Bearer');
  const document = { type: 'about:blank', title: STATUS_CODES[problem.status], ...problem };
  response.status(problem.status).type('application/problem+json').send(JSON.stringify(document, scrub));
}

/** Turns every error into an RFC 9457 problem document. */
export function problemHandler({ log, health, secrets }: Runtime): ErrorRequestHandler {
  const explain = (error: unknown, path: string): Problem => {
    if (error instanceof Refusal)
      return { ...error.extensions, status: STATUS_OF[error.kind], detail: error.message };
    // The body parsers and the router mark the client's mistakes with a status.
    const { status, limit, type } = Object(error) as { status?: number; limit?: number; type?: string };
    if (status === 413) return { status, detail: `The body is over the limit of ${limit} bytes.` };
    if (status && status >= 400 && status < 500) {
      const cause = type === 'entity.parse.failed' ? describeBadJson(error) : describeError(error);
      return { status, detail: `The request cannot be read: ${cause}` };
    }
    const culprit = health.culpritOf(error);
    if (culprit) {
      health.blame(error);
      if (culprit.options.explains) return { status: 503, detail: describeError(error) };
      const fact =
        culprit.state === 'down' ? 'is unavailable; see /readyz' : 'took too long over this request';
      return { status: 503, detail: `${culprit.name} ${fact}. Try again shortly.` };
    }
    log.error('request failed', { path, cause: describeError(error) });
    return { status: 500, detail: "An unexpected error occurred. The service's log has the cause." };
  };

  return (error: unknown, request, response, _next) => {
    // The route's pattern, not the URL, which may hold a signature.
    const problem = explain(error, (request.route as { path?: string } | undefined)?.path ?? '');
    recordOf(request)?.end(problem.status);
    if (!response.headersSent) sendProblem(response, problem, secrets.scrubJson);
    else if (!response.writableEnded) response.destroy();
  };
}

/** The parser's own message quotes a piece of the body, which could be half a secret. */
function describeBadJson(error: unknown): string {
  const position = / at position \d+/.exec(describeError(error))?.[0] ?? '';
  return `the body is no JSON object${position}.`;
}
