// The page of `nostos run --report`, which carries its data within it.
import { render, type JSX } from 'preact';
import { useState } from 'preact/hooks';
import { PastAlerts } from './alerts/past_alerts';
import { Latency } from './charts/latency';
import { panelsForResults, panelsIn, type Layout } from './charts/layout';
import { AddPanel, Panels } from './charts/panels';
import { shownFrom } from './data/digests';
import { FeedContext, parseExactly } from './data/feed';
import type { Digest } from './data/types';
import { Page } from './theme';

interface Report {
  plans: string[];
  summary: string;
  failure: string;
  layout: Layout | null;
  streams: Digest[];
}

const report = parseExactly<Report>(document.getElementById('data')?.textContent ?? '');
const shown = shownFrom(report.streams);
const sampled = report.streams.filter((each) => each.rows.length < each.total).map(({ stream }) => stream.name);

function ReportPage(): JSX.Element {
  const [panels, setPanels] = useState(report.layout ? panelsIn(report.layout) : panelsForResults(shown.streams));
  return (
    <Page title="Nostos report" header={<span class="grow quiet">{report.plans.join(', ')}</span>}>
      <FeedContext.Provider value={shown}>
        <main>
          <pre class={report.failure ? 'card bad' : 'card'}>
            {report.failure ? `The run failed: ${report.failure}` : report.summary.trim()}
          </pre>
          {sampled.length > 0 && (
            <p class="warn">
              Too long to hold in full: {sampled.join(', ')}. Their tables and regressions show only some rows, while
              lines over time, bars and pies count every row.
            </p>
          )}
          <div class="tools">
            <AddPanel panels={panels} onChange={setPanels} />
          </div>
          <Panels panels={panels} onChange={setPanels} />
          <PastAlerts />
          <h2>Latency</h2>
          <Latency />
        </main>
      </FeedContext.Provider>
    </Page>
  );
}

render(<ReportPage />, document.body.appendChild(document.createElement('div')));
