import { lazy, Suspense, useEffect, useRef } from 'react';
import { Link, Route, Routes, useLocation } from 'react-router';
import { Actions } from './actions/actions';
import { AttentionPage } from './pages/attention';
import { InputsPage } from './pages/inputs';
import { BackfillTab } from './pages/pipeline/backfill';
import { HistoryTab } from './pages/pipeline/history';
import { PartitionsTab } from './pages/pipeline/partitions';
import { PipelinePage } from './pages/pipeline/pipeline';
import { RunsTab } from './pages/pipeline/runs';
import { PipelinesPage } from './pages/pipelines';
import { QualityPage } from './pages/quality';
import { RunPage } from './pages/run/run';
import { RunsPage } from './pages/runs';
import { SessionsPage } from './pages/sessions';
import { SystemPage } from './pages/system';
import { Sidebar } from './sidebar';
import { Boundary, Empty, Loading } from './ui/feedback';
import { PageHeading } from './ui/layout';

const DefinitionTab = lazy(() => import('./pages/pipeline/definition'));
const QualityTab = lazy(() => import('./pages/pipeline/quality'));

const NoSuchPage = () => (
  <>
    <PageHeading title="No such page" />
    <Empty title="The console has nothing at this address" text="Check the link, or press / to search.">
      <Link to="/">See what needs attention</Link>
    </Empty>
  </>
);

export function App() {
  const main = useRef<HTMLElement>(null);
  // The tabs of a pipeline are one page.
  const page = useLocation().pathname.split('/').slice(0, 3).join('/');
  const lastPage = useRef(page);
  useEffect(() => {
    if (lastPage.current === page) return;
    lastPage.current = page;
    main.current?.focus();
    scrollTo(0, 0);
  }, [page]);

  return (
    <Actions>
      <a className="skip" href="#main">
        Skip to the content
      </a>
      <Sidebar />
      <main id="main" ref={main} tabIndex={-1}>
        <Boundary key={page}>
          <Suspense fallback={<Loading what="the page" />}>
            <Routes>
              <Route index element={<AttentionPage />} />
              <Route path="pipelines" element={<PipelinesPage />} />
              <Route path="pipelines/:name" element={<PipelinePage />}>
                <Route index element={<PartitionsTab />} />
                <Route path="runs" element={<RunsTab />} />
                <Route path="quality" element={<QualityTab />} />
                <Route path="definition" element={<DefinitionTab />} />
                <Route path="backfill" element={<BackfillTab />} />
                <Route path="history" element={<HistoryTab />} />
              </Route>
              <Route path="runs" element={<RunsPage />} />
              <Route path="runs/:id" element={<RunPage />} />
              <Route path="inputs" element={<InputsPage />} />
              <Route path="quality" element={<QualityPage />} />
              <Route path="sessions" element={<SessionsPage />} />
              <Route path="system" element={<SystemPage />} />
              <Route path="*" element={<NoSuchPage />} />
            </Routes>
          </Suspense>
        </Boundary>
      </main>
    </Actions>
  );
}
