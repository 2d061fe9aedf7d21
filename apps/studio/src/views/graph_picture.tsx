// The running plan, laid out by dagre and drawn as SVG.
import dagre from '@dagrejs/dagre';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { GraphNode } from '../data/types';
import { rateText, shareText, shortened } from '../format';

const box = { width: 128, height: 58 };

export interface PictureProps {
  nodes: GraphNode[];
  /** Rows a second into that port of that node, once known. */
  rateOf: (node: GraphNode, port: number) => number | undefined;
  /** Its part of the processor time that all the nodes took lately, from 0 to 1. */
  shareOf: (node: GraphNode) => number | undefined;
  critical: number[];
  shared: Set<number>;
  holdingBack: Set<number | null>;
  selected?: number;
  onSelect: (id: number) => void;
  zoom: number;
}

function layOut(nodes: GraphNode[]): dagre.graphlib.Graph {
  const graph = new dagre.graphlib.Graph({ multigraph: true });
  graph.setGraph({ nodesep: 14, ranksep: 30, edgesep: 12, marginx: 16, marginy: 16 });
  for (const { id } of nodes) graph.setNode(`${id}`, { ...box });
  for (const { id, inputs } of nodes) {
    inputs.forEach(({ node }, port) => graph.setEdge(`${node}`, `${id}`, { width: 44, height: 12 }, `${port}`));
  }
  dagre.layout(graph);
  return graph;
}

export function GraphPicture(props: PictureProps): JSX.Element {
  const { nodes, critical, shared, holdingBack } = props;
  const graph = useMemo(
    () => layOut(nodes),
    [JSON.stringify(nodes.map(({ id, inputs }) => [id, inputs.map(({ node }) => node)]))],
  );
  const { width = 0, height = 0 } = graph.graph();

  const edge = (node: GraphNode, from: number, port: number): JSX.Element => {
    const { points, x, y } = graph.edge(`${from}`, `${node.id}`, `${port}`);
    const rate = props.rateOf(node, port);
    const isCritical = critical.includes(from) && critical[critical.indexOf(from) + 1] === node.id;
    return (
      <g key={`${node.id} ${port}`} class={`edge${isCritical ? ' critical' : ''}${rate === 0 ? ' idle' : ''}`}>
        <polyline points={points.map((point) => `${point.x},${point.y}`).join(' ')} marker-end="url(#arrow)" />
        <text x={x - 24} y={y + 4}>
          {rate !== undefined && rateText(rate)}
        </text>
      </g>
    );
  };

  const greatestShare = Math.max(...nodes.map((node) => props.shareOf(node) ?? 0));
  const vertex = (node: GraphNode): JSX.Element => {
    const { id, role, kind, name } = node;
    const share = props.shareOf(node);
    const busiest = !!share && share === greatestShare;
    const { x, y } = graph.node(`${id}`);
    const flag = holdingBack.has(id) ? 'holds time back' : shared.has(id) ? 'shared' : '';
    const marks = { shared: shared.has(id), holding: holdingBack.has(id), critical: critical.includes(id), busiest };
    const classes = Object.entries(marks).flatMap(([mark, isSet]) => (isSet ? [mark] : []));
    return (
      <g
        key={id}
        class={['node', role, ...classes].join(' ')}
        transform={`translate(${x - box.width / 2},${y - box.height / 2})`}
        role="button"
        tabindex={0}
        aria-label={[`${kind} ${name}`, flag, marks.critical && 'on the critical path', busiest && 'the busiest']
          .filter(Boolean)
          .join(', ')}
        aria-pressed={id === props.selected}
        onClick={() => props.onSelect(id)}
        onFocus={() => props.onSelect(id)}
      >
        <title>{`${kind} ${name}`}</title>
        <rect {...box} rx={role === 'operator' ? 5 : 18} />
        <text class="kind" x={box.width / 2} y={17}>
          {shortened(kind, 14)}
        </text>
        <text x={box.width / 2} y={35}>
          {shortened(name, 16)}
        </text>
        <text class="share" x={box.width / 2} y={51}>
          {share !== undefined && `${shareText(share)}${busiest ? ', the busiest' : ''}`}
        </text>
        {flag && (
          <text class="flag" x={box.width - 4} y={-4}>
            {flag}
          </text>
        )}
      </g>
    );
  };

  return (
    <svg
      role="group"
      aria-label="The running plan"
      viewBox={`0 0 ${width} ${height}`}
      style={{ width: `calc(clamp(${width * 0.7}px, 100%, ${width}px) * ${props.zoom})` }}
    >
      <marker id="arrow" markerUnits="userSpaceOnUse" markerWidth="7" markerHeight="8" refX="7" refY="4" orient="auto">
        <path d="M0 0 7 4 0 8Z" />
      </marker>
      {nodes.flatMap((node) => node.inputs.map((input, port) => edge(node, input.node, port)))}
      {nodes.map(vertex)}
    </svg>
  );
}
