import { listPipelines } from '@flintwheel/api';
import { type KeyboardEvent, useState } from 'react';
import { useNavigate } from 'react-router';
import { PACE, useApi } from './data';
import { pipelinePath, runPath } from './paths';
import { Modal } from './ui/modal';

const MAX_OPTIONS = 10;
const RUN_ID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/;

/** Goes to a page, a pipeline, or the run whose id is anywhere in what was pasted. */
export function Jump({ pages, onClose }: { pages: { label: string; to: string }[]; onClose: () => void }) {
  const navigate = useNavigate();
  const [typed, setTyped] = useState('');
  const [position, setPosition] = useState(0);
  const pipelines = useApi(listPipelines, {}, { pace: PACE.once }).data?.items ?? [];

  const wanted = typed.trim().toLowerCase();
  const [runId] = RUN_ID.exec(wanted) ?? [];
  const options = runId
    ? [{ label: runId, kind: 'run', to: runPath(runId) }]
    : [
        ...pages.map((page) => ({ ...page, kind: 'page' })),
        ...pipelines.map(({ name }) => ({ label: name, kind: 'pipeline', to: pipelinePath(name) })),
      ]
        .map((option) => ({ ...option, at: option.label.toLowerCase().indexOf(wanted) }))
        .filter(({ at }) => at >= 0)
        .sort((a, b) => a.at - b.at)
        .slice(0, MAX_OPTIONS);

  function go(to: string) {
    onClose();
    void navigate(to);
  }

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: options.length - 1 }[event.key];
    const chosen = options[position];
    if (!chosen || (step === undefined && event.key !== 'Enter')) return;
    event.preventDefault();
    if (step === undefined) go(chosen.to);
    else setPosition((position + step) % options.length);
  }

  return (
    <Modal label="Go to" className="jump" onClose={onClose}>
      <input
        role="combobox"
        aria-label="A page, a pipeline or the id of a run"
        placeholder="A page, a pipeline or the id of a run"
        aria-expanded
        aria-controls="jump-options"
        aria-activedescendant={options[position] && `jump-${position}`}
        value={typed}
        onChange={(event) => {
          setTyped(event.target.value);
          setPosition(0);
        }}
        onKeyDown={onKeyDown}
      />
      <button type="button" className="link" onClick={onClose}>
        Close
      </button>
      <ul id="jump-options" role="listbox" aria-label="Matches">
        {options.map(({ label, kind, to }, index) => (
          <li
            key={to}
            id={`jump-${index}`}
            role="option"
            aria-selected={index === position}
            onClick={() => go(to)}
          >
            <span className="reason">{label}</span> <span className="muted">{kind}</span>
          </li>
        ))}
      </ul>
      {options.length === 0 && <p className="empty">Nothing has that in its name. Try fewer letters.</p>}
    </Modal>
  );
}
