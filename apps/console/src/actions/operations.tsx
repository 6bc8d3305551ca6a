import { dropDeadLetter, replayDeadLetter, setPool } from '@flintwheel/api';
import { useState } from 'react';
import { count, plain } from '../text';
import { Field } from '../ui/controls';
import { LetterText } from '../ui/letter-text';
import { type ActionOf, VERBS } from './action';
import { Confirm, Touches } from './confirm';

export function LetterDialog({ kind, letter }: ActionOf<'replay' | 'drop'>) {
  const { id, consumer, topic, partition, offset, reason } = letter;
  const replays = kind === 'replay';
  return (
    <Confirm
      title={`${VERBS[kind].label} dead letter ${id}`}
      verb={VERBS[kind].label}
      ready
      why={false}
      perform={async (api) => {
        await api.call(replays ? replayDeadLetter : dropDeadLetter, { params: { id } });
        return {
          text: replays
            ? `${consumer} will try it again. If that fails, the list will say so.`
            : `Dead letter ${id} is dropped.`,
        };
      }}
    >
      <Touches
        lines={[
          ['Goes to', replays && `${consumer} alone. Nothing is written to Kafka.`],
          ['Deletes', !replays && 'the message for good. What it asked for is never done.'],
          ['Came from', `${topic}, partition ${partition}, offset ${offset}`],
          ['Failed with', plain(reason)],
        ]}
      />
      <LetterText id={id} />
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
      why={false}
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
