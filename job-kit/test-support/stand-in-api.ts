/** Serves the kit and the jobs' files, and answers claims and reports as each test scripts it. */
import { once } from 'node:events';
import { join } from 'node:path';
import { claimAttempt, findEndedAttempts, reportAttempt } from '@flintwheel/api';
import express from 'express';

function breakOff(response, body) {
  response.set('Content-Length', String(body.length));
  response.write(body.slice(0, body.indexOf(',')), () => response.socket.end());
}

export async function startApi(directory, jobs) {
  const app = express().use(express.json({ limit: '1mb' }));
  app.use('/kit', express.static(join(__dirname, '../../dist/job-kit')));
  app.use('/files', express.static(directory));
  for (const [action, endpoint] of Object.entries({ claim: claimAttempt, report: reportAttempt })) {
    app.post(endpoint.path, (request, response) => {
      const job = jobs.get(request.params.id);
      const credential = action === 'claim' ? job.ticket : job.token;
      if (request.get('authorization') !== `Bearer ${credential}`) return response.sendStatus(401);
      job.requests[action].push(endpoint.body.parse(request.body));
      const answers = job.answers[action];
      const next = answers.length > 1 ? answers.shift() : answers[0];
      const answer = typeof next === 'function' ? next() : next;
      if (answer === 'half') return breakOff(response, JSON.stringify(job.handover));
      if (action === 'claim' && answer === 200) return response.json(job.handover);
      return answer === 'reset' ? request.socket.destroy() : response.sendStatus(answer);
    });
  }
  app.get(findEndedAttempts.path, (request, response) => {
    const { among } = findEndedAttempts.query.parse(request.query);
    response.json({ ended: among.filter((id) => jobs.get(id)?.hasEnded()) });
  });
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}
