// The alerts of a run that has ended.
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { useRows, useStreams } from '../data/feed';
import type { Stream } from '../data/types';
import { Incidents, type Chosen } from './incident_view';

function PastAlert({ stream }: { stream: Stream }): JSX.Element {
  const [chosen, choose] = useState<Chosen>();
  const [readings] = useRows([stream.alert?.readings ?? '']);
  return (
    <section class="card panel" aria-label={`Incidents of ${stream.name}`}>
      <h2>{stream.name}</h2>
      <Incidents {...{ stream, chosen, choose }} endedAt={readings?.rows.at(-1)?.start ?? 0} />
    </section>
  );
}

export function PastAlerts(): JSX.Element {
  return <>{useStreams().map((stream) => stream.alert && <PastAlert key={stream.name} stream={stream} />)}</>;
}
