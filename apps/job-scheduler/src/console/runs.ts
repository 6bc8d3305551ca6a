import { getRunContext } from '@flintwheel/api';
import { route } from '@flintwheel/service';
import type { Scheduler } from '../scheduler';

export function serveRunContext({ service, views }: Scheduler): void {
  route(service.api, getRunContext, ({ params }) => views.context(params.id, service.clock.now()));
}
