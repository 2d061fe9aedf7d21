import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { Choice, Empty } from '../controls';
import { get, messageOf } from '../data/api';
import { useLoaded } from '../data/hooks';
import type { Estimate, Graph, GraphNode } from '../data/types';
import { bytesText, countText, durationText, heartbeatText } from '../format';
import { GraphPicture, type PictureProps } from './graph_picture';
import type { Service } from './service';

/** Averaged over the last few answers, so that a slow stream does not flicker. */
function useRates(graph: Graph | undefined): Pick<PictureProps, 'rateOf' | 'shareOf'> {
  const recent = useRef<Graph[]>([]);
  const last = recent.current.at(-1);
  // After a restart the same ids stand for other nodes, whose counts have begun again.
  const hasRestarted = graph?.nodes.some(
    ({ id, busy_seconds: busy }) => busy < (last?.nodes.find((node) => node.id === id)?.busy_seconds ?? 0) / 2,
  );
  if (graph && last !== graph) recent.current = [...(hasRestarted ? [] : recent.current.slice(-5)), graph];
  const oldest = recent.current[0];
  const seconds = (graph?.clock_seconds ?? 0) - (oldest?.clock_seconds ?? 0);
  const before = new Map(oldest?.nodes.map((node) => [node.id, node]));
  const busyOf = (node: GraphNode): number => Math.max(0, node.busy_seconds - (before.get(node.id)?.busy_seconds ?? 0));
  const lately = (graph?.nodes ?? []).reduce((sum, node) => sum + busyOf(node), 0);
  const ever = (graph?.nodes ?? []).reduce((sum, node) => sum + node.busy_seconds, 0);
  return {
    rateOf(node, port) {
      const rows = (node.inputs[port]?.rows ?? 0) - (before.get(node.id)?.inputs[port]?.rows ?? 0);
      return seconds > 0 && rows >= 0 ? rows / seconds : undefined;
    },
    // While nothing runs, as after a file has ended, the shares are of the whole run.
    shareOf: (node) =>
      lately > ever / 1e6 + 1e-3 ? busyOf(node) / lately : ever > 0 ? node.busy_seconds / ever : undefined,
  };
}

/** Those that several queries need, and operators that compute once for several readers. */
function sharedNodes(nodes: GraphNode[]): Set<number> {
  const reads = nodes.flatMap(({ inputs }) => [...new Set(inputs.map(({ node }) => node))]);
  const isShared = ({ id, role, queries }: GraphNode): boolean =>
    queries.length > 1 || (role === 'operator' && reads.indexOf(id) !== reads.lastIndexOf(id));
  return new Set(nodes.filter(isShared).map(({ id }) => id));
}

function NodeDetails({ node, nodes, service }: { node: GraphNode; nodes: GraphNode[]; service: Service }): JSX.Element {
  const lag = node.heartbeat_lag_seconds;
  const facts = {
    Queries: node.queries.join(', '),
    'Rows in': node.role !== 'source' && countText(node.rows_in),
    'Rows out': node.role !== 'sink' && countText(node.rows_out),
    'Late rows': node.late > 0 && countText(node.late),
    'Processor time': durationText(node.busy_seconds),
    State: bytesText(node.state_bytes),
    'Queued batches': countText(node.queued_messages),
    'Heartbeat (UTC)': heartbeatText(node),
    'Behind its sources': lag !== null && durationText(lag),
    'Waiting for': nodes.find(({ id }) => id === node.waiting_for)?.name,
  };
  const streams =
    node.role === 'sink' ? service.streams.map(({ name }) => name).filter((name) => name === node.name) : [];
  return (
    <>
      <h2>
        {node.kind} <span class="quiet">{node.name}</span>
      </h2>
      {node.detail && <pre>{node.detail.replaceAll('\\n', '\n')}</pre>}
      <dl>{Object.entries(facts).map(([name, value]) => value && [<dt>{name}</dt>, <dd>{value}</dd>])}</dl>
      <p class="chips">
        {[...node.streams, ...streams].map((name) => (
          <button key={name} onClick={() => service.showStream(name)}>
            Show {name}
          </button>
        ))}
      </p>
    </>
  );
}

function EstimateText({ estimate: { stalled, seconds } }: { estimate: Estimate }): JSX.Element {
  if (stalled) {
    return (
      <span class="warn">
        The query is stalled, so no estimate holds. <a href="#queries">Queries</a> says why.
      </span>
    );
  }
  if (seconds === null) return <span>Its latency has no bound at these rates.</span>;
  return <span>Estimated latency in real time: {durationText(seconds)}</span>;
}

export function GraphView({ service }: { service: Service }): JSX.Element {
  const { value: graph, error } = useLoaded(() => get<Graph>('graph'), 1000);
  const rates = useRates(graph);
  const [chosenQuery, setQuery] = useState('');
  const [sink, setSink] = useState('');
  const [selected, setSelected] = useState<number>();
  const [zoom, setZoom] = useState(1);
  if (!graph) return <Empty>{error ? messageOf(error) : 'Loading…'}</Empty>;
  if (graph.nodes.length === 0)
    return (
      <Empty>
        Nothing is running. Write a query in the <a href="#editor">editor</a>.
      </Empty>
    );

  const names = [...new Set(graph.nodes.flatMap(({ queries }) => queries))];
  const query = names.includes(chosenQuery) ? chosenQuery : '';
  const nodes = graph.nodes.filter(({ queries }) => !query || queries.includes(query));
  const estimates = graph.estimates.filter((each) => !query || each.query === query);
  const estimate = estimates.find((each) => `${each.sink}` === sink) ?? estimates[0];
  const nameOf = (each: Estimate): string => nodes.find(({ id }) => id === each.sink)?.name ?? '';
  const node = nodes.find(({ id }) => id === selected);
  const holdingBack = new Set(nodes.map((each) => each.waiting_for));
  const holders = nodes.filter(({ id }) => holdingBack.has(id)).map(({ name }) => name);
  return (
    <>
      <div class="tools">
        <Choice label="Query" value={query} options={[['', 'all'], ...names]} onChange={setQuery} />
        {estimate ? (
          <>
            <Choice
              label="Critical path to"
              value={`${estimate.sink}`}
              options={estimates.map((each) => [`${each.sink}`, nameOf(each)])}
              onChange={setSink}
            />
            <EstimateText estimate={estimate} />
            {estimate.measured_seconds !== null && (
              <span class="quiet">
                Of that, processing: {durationText(estimate.processing_seconds)} predicted,{' '}
                {durationText(estimate.measured_seconds)} measured
              </span>
            )}
            {estimate.warning && (
              <span class="warn" role="status">
                {estimate.warning}
              </span>
            )}
          </>
        ) : (
          <span class="quiet">Latency is estimated once time moves at every source of a query.</span>
        )}
        <span class="grow" />
        <button aria-label="Zoom out" onClick={() => setZoom(Math.max(0.2, zoom / 1.25))}>
          −
        </button>
        <button aria-label="Zoom in" onClick={() => setZoom(Math.min(4, zoom * 1.25))}>
          +
        </button>
      </div>
      <div class="split">
        <div class="card graph">
          <GraphPicture
            {...{ ...rates, nodes, holdingBack, selected, zoom }}
            critical={estimate?.path ?? []}
            shared={sharedNodes(graph.nodes)}
            onSelect={setSelected}
          />
        </div>
        <aside class="card" aria-label="Details">
          <ul class="legend">
            <li class="critical">Critical path of the latency estimate</li>
            <li class="shared">Shared by several queries or readers</li>
            <li class="holding">
              {holders.length > 0 ? `Holding time back: ${holders.join(', ')}` : 'No source is holding time back'}
            </li>
          </ul>
          {node ? (
            <NodeDetails node={node} nodes={nodes} service={service} />
          ) : (
            <p class="quiet">
              Edges show rows a second, and boxes their share of the processor time. Click a box, or reach it with Tab,
              for its figures.
            </p>
          )}
        </aside>
      </div>
    </>
  );
}
