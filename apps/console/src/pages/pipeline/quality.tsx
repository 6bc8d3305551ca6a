import { getQualityHistory } from '@flintwheel/api';
import { PACE, useApi } from '../../data';
import { paramsIn } from '../../paths';
import { count } from '../../text';
import { SearchBox, Select } from '../../ui/controls';
import { Empty, Loaded } from '../../ui/feedback';
import { useAddress } from '../../ui/hooks';
import { ParamFilters } from '../../ui/params';
import { useOutline } from './pipeline';
import { RuleChart } from './rule-chart';

const RUN_COUNTS = [30, 100, 300, 1000];
const MAX_CHARTS = 40;

export default function QualityTab() {
  const { name, params, timeParam } = useOutline();
  const address = useAddress();
  const search = address.wanted('rule');
  const runCount = address.choice('runs', RUN_COUNTS, 100);
  const query = {
    where: JSON.stringify(paramsIn(address.search)),
    runs: runCount.value,
  };
  const history = useApi(getQualityHistory, { params: { name }, query }, { pace: PACE.slow, keep: true });
  return (
    <>
      <div className="tools">
        <SearchBox label="Rule, job or table" {...address.text('rule')} />
        <ParamFilters specs={params.filter((spec) => spec.name !== timeParam)} />
        <Select label="Last" {...runCount} describe={(runs) => count(runs, 'run')} />
      </div>
      <Loaded query={history} what="the rules' history">
        {({ runs, rules }) => {
          const found = rules.filter((rule) =>
            `${rule.name} ${rule.job} ${rule.table}`.toLowerCase().includes(search),
          );
          if (found.length === 0)
            return (
              <Empty
                title="No verdict to show"
                text="Widen the filters, or add `checks` to a job and run it."
              />
            );
          return (
            <>
              <div className="pair">
                {found.slice(0, MAX_CHARTS).map((rule, index) => (
                  <RuleChart key={`${rule.name} ${index}`} rule={rule} runs={runs} timeParam={timeParam} />
                ))}
              </div>
              {found.length > MAX_CHARTS && (
                <p className="muted">{count(found.length - MAX_CHARTS, 'more rule')}. Search for one.</p>
              )}
            </>
          );
        }}
      </Loaded>
    </>
  );
}
