import { getLaunch } from '@flintwheel/api';
import { PACE, useApi } from '../../data';
import { plain } from '../../text';
import { Loaded, Notice } from '../../ui/feedback';
import { useAddress } from '../../ui/hooks';

interface LaunchProps {
  runId: string;
  job: string;
  attempt: number;
}

function Launched({ runId: id, job, attempt }: LaunchProps) {
  const launch = useApi(getLaunch, { params: { id, job }, query: { attempt } }, { pace: PACE.once });
  return (
    <Loaded query={launch} what="the launch">
      {({ text, args, settings, problem }) => {
        if (problem) return <Notice tone="blocked" text={problem} />;
        const lines = [
          ...Object.entries(settings).map(([name, value]) => `${name}: ${value}`),
          ...args.map((arg, index) => `argument ${index + 1}: ${arg}`),
          ...(text === null ? [] : ['', text]),
        ];
        return (
          <pre className="listed wrapped" role="group" aria-label="Launched with" tabIndex={0}>
            {plain(lines.join('\n'))}
          </pre>
        );
      }}
    </Loaded>
  );
}

export function Launch(props: LaunchProps) {
  const { checked, onChange } = useAddress().flag('launch');
  return (
    <div className="card-foot stack">
      <button className="link" aria-expanded={checked} onClick={() => onChange(!checked)}>
        {checked ? 'Hide' : 'Show'} what it was launched with
      </button>
      {checked && <Launched {...props} />}
    </div>
  );
}
