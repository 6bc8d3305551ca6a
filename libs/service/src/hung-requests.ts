/** While a vital dependency hangs, requests are answered with that fact, and do not hang with it. */
import type { Request, RequestHandler, Response } from 'express';
import type { Health } from './health';
import { sendProblem } from './problems';

/** For what can be answered without the dependency, such as the console's files. */
const GRACE_MS = 1000;
/** A scrape has a deadline of its own, and is needed most in an outage. */
const SCRAPE = '/metrics';

export function answerHungRequests(health: Health): RequestHandler {
  const open = new Map<Response, Request>();

  function giveUp(response: Response): void {
    const [request, hung] = [open.get(response), health.findHung()];
    if (!request || !hung || response.headersSent) return;
    const doubt = request.method === 'GET' ? '' : ' This call may still take effect then.';
    sendProblem(response, {
      status: 503,
      detail: `${hung.name} has not answered since ${hung.outage?.since}. Try again when it is back.${doubt}`,
    });
  }
  const giveUpSoon = (response: Response) => setTimeout(giveUp, GRACE_MS, response).unref();

  health.onChange(() => {
    if (health.findHung()) for (const response of open.keys()) giveUpSoon(response);
  });
  return (request, response, next) => {
    if (request.path === SCRAPE) return next();
    open.set(response, request);
    response.once('close', () => open.delete(response));
    if (health.findHung()) giveUpSoon(response);
    next();
  };
}
