import { replayDeadLetter, setPool } from '@flintwheel/api';
import { useState } from 'react';
import { count, plain } from '../text';
import { Field } from '../ui/controls';
import type { ActionOf } from './action';
import { Confirm, Touches } from './confirm';

export function ReplayDialog({ letter }: ActionOf<'replay'>) {
  const { id, consumer, topic, partition, offset, reason, preview } = letter;
  return (
    <Confirm
      title={`Replay dead letter ${id}`}
      verb="Replay"
      ready
      perform={async (api) => {
        await api.call(replayDeadLetter, { params: { id } });
        return { text: `${consumer} will try it again. If it fails, it is dead again.` };
      }}
    >
      <Touches
        lines={[
          ['Goes to', `${consumer} alone. Nothing is written to Kafka.`],
          ['Came from', `${topic}, partition ${partition}, offset ${offset}`],
          ['Failed with', plain(reason)],
          ['Begins with', <code>{plain(preview)}</code>],
        ]}
      />
    </Confirm>
  );
}

export function ResizeDialog({ pool: { name, size: before, open, queued } }: ActionOf<'resize'>) {
  const [typed, setTyped] = useState(String(before));
  const size = Number(typed);
  const isValid = /^\d+$/.test(typed);
  return (
    <Confirm
      title={`Resize the pool ${name}`}
      verb="Resize"
      ready={isValid}
      perform={async (api) => {
        await api.call(setPool, { params: { name }, body: { size } });
        return { text: `The pool ${name} has ${count(size, 'slot')}.` };
      }}
    >
      <Field label="Slots" type="number" min={0} max={100_000} value={typed} onChange={setTyped} />
      <Touches
        lines={[
          ['Goes on', count(open, 'running attempt')],
          [
            'Lets start',
            isValid &&
              `up to ${Math.max(0, Math.min(queued, size - open))} of ${count(queued, 'queued job')}`,
          ],
        ]}
      />
    </Confirm>
  );
}
