import { listQuality } from '@flintwheel/api';
import { Link } from 'react-router';
import { PACE, useApi } from '../data';
import { pipelinePath, runPath } from '../paths';
import { sentence } from '../text';
import { SearchBox } from '../ui/controls';
import { Loaded } from '../ui/feedback';
import { useAddress } from '../ui/hooks';
import { PageHeading, Table } from '../ui/layout';
import { Ago, Recent } from '../ui/marks';

const WEIGHTS: Partial<Record<string, number>> = { pass: 0, warn: 1 };
const concernOf = (recent: string[]) => recent.reduce((sum, outcome) => sum + (WEIGHTS[outcome] ?? 100), 0);

export function QualityPage() {
  const address = useAddress();
  const search = address.wanted('search');
  const quality = useApi(listQuality, {}, { pace: PACE.slow });
  return (
    <>
      <PageHeading
        title="Quality"
        about="The pipelines that have checks, the most troubled first. Open one for each rule's history."
      >
        <SearchBox label="Pipeline" {...address.text('search')} />
      </PageHeading>
      <Loaded query={quality} what="the verdicts">
        {({ items }) => {
          const rows = items
            .filter(({ name }) => name.toLowerCase().includes(search))
            .sort((a, b) => concernOf(b.recent) - concernOf(a.recent));
          return (
            <div className="card">
              <Table
                label="Pipelines with checks"
                rows={rows}
                empty={[
                  'No pipeline with checks',
                  search ? 'Try fewer letters.' : 'Add `checks` to a job, and its verdicts will show here.',
                ]}
                keyOf={({ name }) => name}
                columns={[
                  [
                    'Pipeline',
                    ({ name }) => (
                      <Link className="name" title={name} to={pipelinePath(name, 'quality')}>
                        {name}
                      </Link>
                    ),
                  ],
                  ['Rules', ({ rules }) => rules, 'number'],
                  ['Last verdicts', ({ recent }) => <Recent states={recent} noun="verdict" />],
                  [
                    'Worth a look',
                    ({ notable }) =>
                      notable && (
                        <Link
                          className="reason muted"
                          to={runPath(notable.runId)}
                          title={sentence(notable.summary)}
                        >
                          {sentence(notable.summary)}
                        </Link>
                      ),
                    'wide',
                  ],
                  ['When', ({ notable }) => <Ago at={notable?.at ?? null} />],
                ]}
              />
            </div>
          );
        }}
      </Loaded>
    </>
  );
}
