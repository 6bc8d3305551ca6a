import { type Attention, listAttention, TROUBLES } from '@flintwheel/api';
import { route } from '@flintwheel/service';
import type { Scheduler } from '../scheduler';
import { describeHold } from './hold';
import { Troubles } from './troubles';

const MAX_GROUPS = 100;
const ITEMS_IN_BRIEF = 4;
const ITEMS_IN_FULL = 1000;
const HOUR_MS = 3_600_000;

export function serveAttention(scheduler: Scheduler): void {
  const { api, clock } = scheduler.service;
  const troubles = new Troubles(scheduler);

  route(api, listAttention, async ({ query: { search, trouble, failedWithinHours, group } }) => {
    const failedSince = failedWithinHours ? new Date(+clock.now() - failedWithinHours * HOUR_MS) : undefined;
    const counts = { unknown: 0, gated: 0, failed: 0, late: 0, stale: 0 };
    const attention: Attention = {
      counts,
      groups: [],
      groupCount: 0,
      held: await describeHold(scheduler.db),
    };
    // In turn, so that a page that refreshes never takes more than one connection from the service.
    for (const kind of TROUBLES) {
      const isShown = kind === (trouble ?? kind);
      const paging = {
        key: group,
        groups: isShown ? MAX_GROUPS - attention.groups.length : 0,
        items: group ? ITEMS_IN_FULL : ITEMS_IN_BRIEF,
      };
      const found = await troubles.find(kind, { search, failedSince }, paging);
      counts[kind] = found.count;
      attention.groups.push(...found.groups);
      if (isShown) attention.groupCount += found.groupCount;
    }
    return attention;
  });
}
