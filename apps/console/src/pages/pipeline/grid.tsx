/** Draws only the cells in view, so that a year of fifty countries costs little more than a month of five. */
import type { Grid } from '@flintwheel/api';
import { useVirtualizer } from '@tanstack/react-virtual';
import { type KeyboardEvent, memo, type MouseEvent, useEffect, useRef, useState } from 'react';
import { plain } from '../../text';
import { lookOf } from '../../ui/marks';
import { type Area, boundsOf, type Cell, describeCell, nextTrouble, splitTime, stateAt } from './cells';
import { Overview } from './overview';

const [LEAST_WIDTH, MOST_WIDTH, ROW_HEIGHT] = [22, 36, 22];
const [TIME_HEAD_HEIGHT, MOST_HEAD_HEIGHT, MOST_LABEL_WIDTH, SCROLLBAR] = [40, 140, 180, 16];
const PAGE = 10;
const NO_AREA = { left: -1, right: -1, top: -1, bottom: -1 };

const MOVES: Partial<Record<string, [columns: number, rows: number]>> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
  PageUp: [0, -PAGE],
  PageDown: [0, PAGE],
  Home: [-Infinity, 0],
  End: [Infinity, 0],
};

const clamp = (value: number, least: number, most: number) => Math.min(Math.max(value, least), most);
/** Of the longest label, in pixels. */
const lengthOf = ({ values }: Grid['rows']) => 20 + 7.5 * Math.max(...values.map(({ length }) => length));
const idOf = ({ column, row }: Cell) => `cell-${column}-${row}`;

interface RowProps {
  grid: Grid;
  row: number;
  top: number;
  /** The columns in view, and those that are selected. */
  first: number;
  last: number;
  left: number;
  right: number;
  cursor: number;
}

const Row = memo(function Row({ grid, row, top, first, last, left, right, cursor }: RowProps) {
  const cells = [];
  for (let column = first; column <= last; column++) {
    const cell = { column, row };
    cells.push(
      <div
        key={column}
        id={idOf(cell)}
        role="gridcell"
        className={`cell ${lookOf(stateAt(grid, cell))}${column === cursor ? ' cursor' : ''}`}
        title={describeCell(grid, cell)}
        aria-colindex={column + 2}
        aria-selected={column >= left && column <= right ? true : undefined}
      />,
    );
  }
  return (
    <div role="row" className="grid-row" aria-rowindex={row + 2} style={{ top }}>
      <div role="rowheader" aria-colindex={1} title={grid.rows.values[row]}>
        {grid.rows.param === null ? 'all' : plain(grid.rows.values[row] || '""')}
      </div>
      {cells}
    </div>
  );
});

interface GridProps {
  grid: Grid;
  /** Of the columns' parameter. */
  type: string | undefined;
  zone: string;
  /** The room that it has, in pixels. */
  room: number;
  area: Area | undefined;
  onSelect: (area: Area | undefined) => void;
}

export function GridView({ grid, type, zone, room, area, onSelect }: GridProps) {
  const scroller = useRef<HTMLDivElement>(null);
  const [width, height] = [grid.columns.values.length, grid.rows.values.length];
  const isTime = splitTime(type, '') !== undefined;
  const headHeight = isTime
    ? TIME_HEAD_HEIGHT
    : clamp(lengthOf(grid.columns), TIME_HEAD_HEIGHT, MOST_HEAD_HEIGHT);
  const labelWidth = clamp(lengthOf(grid.rows), 48, MOST_LABEL_WIDTH);
  const cellWidth = clamp(Math.floor((room - labelWidth - SCROLLBAR) / width), LEAST_WIDTH, MOST_WIDTH);
  const overflow = Math.max(0, labelWidth + width * cellWidth + SCROLLBAR - room);
  const [moved, setMoved] = useState<Cell>();
  const cursor = moved ?? area?.[1] ?? { column: isTime ? width - 1 : 0, row: 0 };

  const common = { getScrollElement: () => scroller.current, overscan: 2 };
  const columns = useVirtualizer({
    ...common,
    horizontal: true,
    count: width,
    estimateSize: () => cellWidth,
    paddingStart: labelWidth,
    scrollPaddingStart: labelWidth,
    // The newest comes into view first.
    initialOffset: clamp(cursor.column * cellWidth - room / 2, 0, overflow),
  });
  const rows = useVirtualizer({
    ...common,
    count: height,
    estimateSize: () => ROW_HEIGHT,
    paddingStart: headHeight,
    scrollPaddingStart: headHeight,
  });
  useEffect(() => columns.measure(), [columns, cellWidth, labelWidth]);

  const { column: chosenColumn, row: chosenRow } = area?.[1] ?? {};
  useEffect(() => {
    if (chosenColumn === undefined || chosenRow === undefined) return;
    setMoved(undefined);
    columns.scrollToIndex(chosenColumn);
    rows.scrollToIndex(chosenRow);
  }, [columns, rows, chosenColumn, chosenRow]);

  function choose(cell: Cell, extend: boolean) {
    setMoved(undefined);
    onSelect([extend ? (area?.[0] ?? cursor) : cell, cell]);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const move = MOVES[event.key];
    if (move) {
      const cell = {
        column: clamp(cursor.column + move[0], 0, width - 1),
        row: clamp(cursor.row + move[1], 0, height - 1),
      };
      if (event.shiftKey) choose(cell, true);
      else setMoved(cell);
      columns.scrollToIndex(cell.column);
      rows.scrollToIndex(cell.row);
    } else if (event.key === 'n') {
      const cell = nextTrouble(grid, moved ?? area?.[1]);
      if (cell) choose(cell, false);
    } else if (event.key === 'Enter' || event.key === ' ') choose(cursor, false);
    else if (event.key === 'Escape') onSelect(undefined);
    else return;
    event.preventDefault();
  }

  function onClick({ target, shiftKey }: MouseEvent) {
    const [, column, row] = /^cell-(\d+)-(\d+)$/.exec((target as Element).id) ?? [];
    if (column) choose({ column: Number(column), row: Number(row) }, shiftKey);
  }

  const shownColumns = columns.getVirtualItems();
  const shownRows = rows.getVirtualItems();
  const [first, last] = [shownColumns[0]?.index ?? 0, shownColumns.at(-1)?.index ?? -1];
  const leftmost = Math.ceil((columns.scrollOffset ?? 0) / cellWidth);
  const { left, right, top, bottom } = area ? boundsOf(area) : NO_AREA;
  const isDrawn =
    cursor.column >= first && cursor.column <= last && shownRows.some(({ index }) => index === cursor.row);
  const timeAt = (column: number) => splitTime(type, grid.columns.values[column] ?? '', zone);
  const startsGroup = (column: number) =>
    column === leftmost
      ? timeAt(column)?.group === timeAt(Math.min(column + 3, width - 1))?.group
      : column > leftmost && timeAt(column)?.group !== timeAt(column - 1)?.group;
  const sizes = {
    '--cell': `${cellWidth}px`,
    '--label': `${labelWidth}px`,
    '--skipped': `${first * cellWidth}px`,
  };

  return (
    <>
      {overflow > 0 && (
        <Overview
          grid={grid}
          first={leftmost}
          last={last}
          onPick={(column) => columns.scrollToIndex(column, { align: 'center' })}
        />
      )}
      <div
        ref={scroller}
        className="grid"
        role="grid"
        tabIndex={0}
        aria-label="Partitions"
        aria-multiselectable
        aria-colcount={width + 1}
        aria-rowcount={height + 1}
        aria-activedescendant={isDrawn ? idOf(cursor) : undefined}
        onKeyDown={onKeyDown}
        onClick={onClick}
      >
        <div
          role="rowgroup"
          style={{ ...sizes, width: labelWidth + width * cellWidth, height: rows.getTotalSize() }}
        >
          <div
            role="row"
            className={isTime ? 'grid-head' : 'grid-head upright'}
            aria-rowindex={1}
            style={{ height: headHeight }}
          >
            <div role="columnheader" className="corner" aria-colindex={1}>
              <span className="unseen">{grid.rows.param ?? 'Row'}</span>
            </div>
            {shownColumns.map(({ index }) => (
              <div
                key={index}
                role="columnheader"
                aria-colindex={index + 2}
                title={grid.columns.values[index]}
              >
                {isTime && startsGroup(index) && <b>{timeAt(index)?.group}</b>}
                {timeAt(index)?.own ?? plain(grid.columns.values[index] || '""')}
              </div>
            ))}
          </div>
          {shownRows.map(({ index, start }) => {
            const isInArea = index >= top && index <= bottom;
            return (
              <Row
                key={index}
                {...{ grid, first, last }}
                row={index}
                top={start}
                left={isInArea ? left : -1}
                right={isInArea ? right : -1}
                cursor={index === cursor.row ? cursor.column : -1}
              />
            );
          })}
        </div>
      </div>
    </>
  );
}
