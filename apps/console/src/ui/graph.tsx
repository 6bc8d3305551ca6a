/** Boxes and arrows, from left to right. Each box is a link. Loaded only by the pages that draw one. */
import '@xyflow/react/base.css';
import { graphlib, layout } from '@dagrejs/dagre';
import { Controls, type Edge, Handle, MarkerType, type Node, type NodeProps, Position } from '@xyflow/react';
import { ReactFlow, type ReactFlowInstance, useReactFlow } from '@xyflow/react';
import { useMemo } from 'react';
import { Link } from 'react-router';
import { lookOf, Mark } from './marks';
import type { Linked } from './neighbours';

const HEIGHT = 44;
const CHARACTER_WIDTH = 7.2;

export interface Box extends Linked {
  state: string;
  detail: string;
  to: string;
  selected: boolean;
}

type BoxNode = Node<{ box: Box }, 'box'>;

function BoxView({ data: { box }, positionAbsoluteX, positionAbsoluteY }: NodeProps<BoxNode>) {
  const flow = useReactFlow();
  return (
    <>
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <Link
        replace
        to={box.to}
        title={box.id}
        draggable={false}
        className={`box ${lookOf(box.state)}`}
        aria-current={box.selected || undefined}
        onFocus={({ target }) => {
          if (target.matches(':focus-visible'))
            void flow.setCenter(positionAbsoluteX + target.offsetWidth / 2, positionAbsoluteY, { zoom: 1 });
        }}
      >
        <Mark state={box.state} />
        <span className="name">{box.id}</span> <span className="detail">{box.detail}</span>
      </Link>
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </>
  );
}

const NODE_TYPES = { box: BoxView };
const LEAST_READABLE_ZOOM = 0.75;
const FIT = { maxZoom: 1, padding: '14px' } as const;

function place(boxes: Linked[], leastWidth: number) {
  const graph = new graphlib.Graph().setGraph({ rankdir: 'LR', nodesep: 12, ranksep: 36 });
  const widthOf = (id: string) => Math.min(240, Math.max(leastWidth, 46 + id.length * CHARACTER_WIDTH));
  for (const { id } of boxes) graph.setNode(`#${id}`, { width: widthOf(id), height: HEIGHT });
  const edges: Edge[] = boxes.flatMap(({ id, needs }) =>
    needs
      .filter((need) => need !== id && graph.hasNode(`#${need}`))
      .map((need) => ({
        id: `${need} ${id}`,
        source: need,
        target: id,
        markerEnd: { type: MarkerType.ArrowClosed },
      })),
  );
  for (const { source, target } of edges) graph.setEdge(`#${source}`, `#${target}`, {});
  layout(graph);
  const places = boxes.map(({ id }) => {
    const { x, y, width } = graph.node(`#${id}`) as Record<'x' | 'y' | 'width', number>;
    return { width, height: HEIGHT, position: { x: x - width / 2, y: y - HEIGHT / 2 } };
  });
  return { places, edges };
}

export default function Graph({ boxes, leastWidth = 104 }: { boxes: Box[]; leastWidth?: number }) {
  // States change at every refresh, and the shape seldom.
  const shape = JSON.stringify(boxes.map(({ id, needs }) => ({ id, needs })));
  const { places, edges } = useMemo(
    () => place(JSON.parse(shape) as Linked[], leastWidth),
    [shape, leastWidth],
  );
  const nodes = boxes.flatMap((box, index): BoxNode[] => {
    const at = places[index];
    return at
      ? [{ id: box.id, type: 'box', data: { box }, ...at, measured: { width: at.width, height: HEIGHT } }]
      : [];
  });
  /** A graph that fits only when too small to read opens at its chosen box. */
  async function open(flow: ReactFlowInstance<BoxNode>) {
    await flow.fitView(FIT);
    const { position, width = 0 } =
      nodes.find(({ data }) => data.box.selected) ?? nodes[Math.floor(nodes.length / 2)] ?? {};
    if (position && flow.getZoom() < LEAST_READABLE_ZOOM)
      await flow.setCenter(position.x + width / 2, position.y + HEIGHT / 2, { zoom: LEAST_READABLE_ZOOM });
  }
  return (
    <ReactFlow
      key={shape}
      nodes={nodes}
      edges={edges}
      nodeTypes={NODE_TYPES}
      onInit={(flow) => void open(flow)}
      minZoom={0.2}
      nodesDraggable={false}
      nodesConnectable={false}
      nodesFocusable={false}
      edgesFocusable={false}
      elementsSelectable={false}
      zoomOnScroll={false}
      preventScrolling={false}
      panActivationKeyCode={null}
      deleteKeyCode={null}
      defaultMarkerColor={null}
    >
      <Controls showInteractive={false} orientation="horizontal" fitViewOptions={FIT} />
    </ReactFlow>
  );
}
