import { ApiError } from '@flintwheel/api';
import { useQueryClient } from '@tanstack/react-query';
import { type ReactNode, use, useEffect, useRef, useState } from 'react';
import { isPreview } from '../data';
import { useSession } from '../session/context';
import { Field } from '../ui/controls';
import { Notice } from '../ui/feedback';
import { Facts } from '../ui/layout';
import { Modal } from '../ui/modal';
import { ActionContext, type Done } from './action';
import { type Caller, withKeys } from './keyed';

const IN_DOUBT = 'No answer came, so it may or may not have been done. Press again: it is done only once.';

interface ConfirmProps {
  title: string;
  /** On the button that does it. */
  verb: string;
  /** False until what it will touch is known and shown. */
  ready: boolean;
  /** The question that must be answered for the history. By default an answer is optional, and with false none is kept. */
  why?: string | false;
  perform: (api: Caller, reason: string) => Promise<Done>;
  children: ReactNode;
}

export function Confirm({ title, verb, ready, why, perform, children }: ConfirmProps) {
  const { api } = useSession();
  const { close, tell } = use(ActionContext);
  const queries = useQueryClient();
  const [caller] = useState(() => withKeys(api));
  const [reason, setReason] = useState('');
  const [isPending, setPending] = useState(false);
  /** After a call that got no answer, the same is sent again, whatever has changed meanwhile. */
  const [failure, setFailure] = useState<{ error: Error; again?: () => Promise<Done> }>();
  // A second click can come before the next render.
  const live = useRef({ isOpen: true, isSending: false });
  useEffect(() => {
    const state = Object.assign(live.current, { isOpen: true });
    return () => void (state.isOpen = false);
  }, []);

  async function send() {
    const attempt = failure?.again ?? (() => perform(caller, reason.trim()));
    live.current.isSending = true;
    setPending(true);
    try {
      const done = await attempt();
      if (live.current.isOpen) close();
      tell({ ...done, follow: done.follow && live.current.isOpen });
      void queries.invalidateQueries({ predicate: (query) => !isPreview(query) });
    } catch (thrown) {
      const error = thrown as Error;
      const isInDoubt = error instanceof ApiError && (error.problem?.status ?? 500) >= 500;
      if (!live.current.isOpen)
        tell({
          text: `${title}: ${isInDoubt ? 'it may or may not have been done. The history tells which.' : error.message}`,
        });
      setFailure({ error, again: isInDoubt ? attempt : undefined });
      live.current.isSending = false;
      setPending(false);
    }
  }

  function lookAgain() {
    setFailure(undefined);
    void queries.resetQueries({ predicate: isPreview });
  }

  const { error, again } = failure ?? {};
  const mayGo = !isPending && (again !== undefined || (ready && (!why || reason.trim() !== '')));
  const isUnanswered = error instanceof ApiError && !error.problem;
  return (
    <Modal label={title} className="confirm" onClose={close}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (mayGo && !live.current.isSending) void send();
        }}
      >
        <h2>{title}</h2>
        <fieldset disabled={isPending || again !== undefined} aria-label="What it will touch" tabIndex={0}>
          {children}
          {why !== false && (
            <Field
              label={why ?? 'Why? (optional)'}
              required={Boolean(why)}
              maxLength={1000}
              value={reason}
              onChange={setReason}
            />
          )}
        </fieldset>
        {error && (
          <Notice tone="failed" text={isUnanswered ? IN_DOUBT : error.message}>
            {error instanceof ApiError && error.problem?.status === 409 && (
              <button type="button" className="button" onClick={lookAgain}>
                Look again
              </button>
            )}
          </Notice>
        )}
        <div className="tools">
          {isPending && <span className="muted">It goes on if you close this.</span>}
          <button type="button" className="button" onClick={close}>
            Close
          </button>
          <button className="button primary" aria-disabled={!mayGo}>
            {isPending ? 'Working…' : verb}
          </button>
        </div>
      </form>
    </Modal>
  );
}

/** What an action will touch: a line for each kind of thing. Those with nothing in them are left out. */
export const Touches = ({ lines }: { lines: [string, ReactNode][] }) => (
  <Facts className="touches" facts={lines} />
);
