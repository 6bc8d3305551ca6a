import { type Author, lockEngine } from '@flintwheel/engine';
import { noSuchPipeline } from '@flintwheel/runs';
import { Refusal } from '@flintwheel/service';
import { noteAction } from '../history';
import type { Scheduler } from '../scheduler';
import { removeTriggers } from '../triggers/lifecycle';

/** Its versions stay, so that its runs remain readable. */
export async function removePipeline(
  { service, db }: Scheduler,
  name: string,
  author: Author,
): Promise<void> {
  await db.$transaction(async (tx) => {
    await lockEngine(tx);
    if ((await tx.pipeline.count({ where: { name, deletedAt: null } })) === 0) throw noSuchPipeline(name);
    const readers = await tx.pipeline.findMany({
      where: { inputs: { has: name }, deletedAt: null, name: { not: name } },
      orderBy: { name: 'asc' },
    });
    if (readers.length > 0) {
      const names = readers.map((reader) => reader.name).join(', ');
      throw new Refusal('conflict', `${name} is an input of ${names}. Change or delete those first.`);
    }
    const active = await tx.run.findFirst({ where: { pipeline: name, endedAt: null } });
    if (active) {
      const remedy = `Pause it, and wait for its runs or stop them with \`flintwheel cancel ${active.id}\`.`;
      throw new Refusal('conflict', `${name} has an active run. ${remedy}`);
    }
    await removeTriggers(tx, name);
    const at = service.clock.now();
    await tx.pipeline.update({ where: { name }, data: { deletedAt: at, paused: false } });
    await noteAction(tx, author, { at, kind: 'delete', pipeline: name });
  });
}
