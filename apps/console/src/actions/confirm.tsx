import type { ApiClient } from '@flintwheel/api';
import { useMutation, useQueryClient } from '@tanstack/react-query';
import { type ReactNode, use } from 'react';
import { useSession } from '../session/context';
import { Notice } from '../ui/feedback';
import { Facts } from '../ui/layout';
import { Modal } from '../ui/modal';
import { ActionContext, type Done } from './action';

interface ConfirmProps {
  title: string;
  /** On the button that does it. */
  verb: string;
  /** False until what it will touch is known and shown. */
  ready: boolean;
  perform: (api: ApiClient) => Promise<Done>;
  children: ReactNode;
}

export function Confirm({ title, verb, ready, perform, children }: ConfirmProps) {
  const { api } = useSession();
  const { close } = use(ActionContext);
  const queries = useQueryClient();
  const { mutate, error, isPending } = useMutation({
    mutationFn: () => perform(api),
    // After a refusal the dialog stays as it was, so that a second click cannot act on something else.
    onSuccess(done) {
      close(done);
      void queries.invalidateQueries();
    },
  });
  const mayGo = ready && !isPending;
  return (
    <Modal label={title} className="confirm" onClose={isPending ? undefined : () => close()}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (mayGo) mutate();
        }}
      >
        <h2>{title}</h2>
        <div className="stack" role="group" aria-label="What it will touch" tabIndex={0}>
          {children}
        </div>
        {error && <Notice tone="failed" text={error.message} />}
        <div className="tools">
          <button type="button" className="button" disabled={isPending} onClick={() => close()}>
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
