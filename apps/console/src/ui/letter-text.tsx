import { getDeadLetter } from '@flintwheel/api';
import { PACE, useApi } from '../data';
import { plain } from '../text';
import { Loaded } from './feedback';

const decode = (base64: string) =>
  new TextDecoder().decode(Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)));

/** A dead letter's whole message. */
export function LetterText({ id }: { id: string }) {
  const letter = useApi(getDeadLetter, { params: { id } }, { pace: PACE.once });
  return (
    <Loaded query={letter} what="the message">
      {({ valueBase64 }) => (
        <pre className="listed wrapped" role="group" aria-label="The message" tabIndex={0}>
          {valueBase64 ? plain(decode(valueBase64)) : '(empty)'}
        </pre>
      )}
    </Loaded>
  );
}
