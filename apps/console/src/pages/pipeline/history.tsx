import { listHistory } from '@flintwheel/api';
import { Link } from 'react-router';
import { useApi } from '../../data';
import { runPath } from '../../paths';
import { HISTORY_COLUMNS, keyOfAction } from '../../ui/history';
import { useAddress } from '../../ui/hooks';
import { Card, List, Pager } from '../../ui/layout';
import { Values } from '../../ui/marks';
import { useOutline } from './pipeline';

export function HistoryTab() {
  const { name } = useOutline();
  const query = { after: useAddress().get('after'), limit: 50 };
  const history = useApi(listHistory, { params: { name }, query });
  return (
    <Card title="History, newest first" tools={<Pager next={history.data?.next} />}>
      <List
        query={history}
        what="the history"
        label="History"
        empty={['No history', 'What people and programs do to this pipeline and its runs will show here.']}
        keyOf={(action) => keyOfAction(action) + action.run?.id}
        columns={[
          ...HISTORY_COLUMNS,
          [
            'Run',
            ({ run, job }) =>
              run && (
                <Link to={runPath(run.id, job)}>
                  {Object.keys(run.params).length > 0 ? <Values params={run.params} /> : 'The run'}
                </Link>
              ),
          ],
        ]}
      />
    </Card>
  );
}
