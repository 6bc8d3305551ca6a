import { type ReactNode, useId, useState } from 'react';
import { Link } from 'react-router';
import { formatNumber } from '../text';
import { Empty, Loaded, type LoadedProps } from './feedback';
import { useAddress } from './hooks';

interface HeadingProps {
  title: string;
  /** In place of the title, on the page. */
  heading?: ReactNode;
  about?: ReactNode;
  children?: ReactNode;
}

export const PageHeading = ({ title, heading = title, about, children }: HeadingProps) => (
  <header className="page-heading">
    <title>{`${title} · Flintwheel`}</title>
    <div>
      <h1>{heading}</h1>
      {about && <div className="about">{about}</div>}
    </div>
    <div className="tools">{children}</div>
  </header>
);

export function Card({
  title,
  tools,
  children,
}: {
  title: ReactNode;
  tools?: ReactNode;
  children: ReactNode;
}) {
  const id = useId();
  return (
    <section className="card" aria-labelledby={id}>
      <div className="card-heading">
        <h2 id={id}>{title}</h2>
        <div className="tools">{tools}</div>
      </div>
      {children}
    </section>
  );
}

/** Those with no value are left out. */
export const Facts = ({
  facts,
  className = 'facts',
}: {
  facts: [string, ReactNode][];
  className?: string;
}) => (
  <dl className={className}>
    {facts.map(
      ([name, value]) =>
        value && (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ),
    )}
  </dl>
);

export type Column<Row> = [
  heading: string,
  cell: (row: Row) => ReactNode,
  kind?: 'number' | 'wide' | 'actions',
];

interface TableProps<Row> {
  label: string;
  rows: Row[];
  keyOf: (row: Row) => string;
  columns: Column<Row>[];
  /** More rows than this are shown on demand. */
  first?: number;
  /** What stands in place of a table with no rows. */
  empty?: [title: string, text: string];
  /** A line below the rows. */
  foot?: ReactNode;
}

export function Table<Row>({ empty, foot, ...props }: TableProps<Row>) {
  if (empty && props.rows.length === 0) return <Empty title={empty[0]} text={empty[1]} />;
  return (
    <>
      <Rows {...props} />
      {foot && <p className="card-foot muted">{foot}</p>}
    </>
  );
}

type ListProps<Row> = Omit<TableProps<Row>, 'rows'> & Omit<LoadedProps<{ items: Row[] }>, 'children'>;

/** A table of what a query lists. */
export function List<Row>({ query, what, ...props }: ListProps<Row>) {
  return (
    <Loaded query={query} what={what}>
      {({ items }) => <Table rows={items} {...props} />}
    </Loaded>
  );
}

export function Pager({ next }: { next: string | null | undefined }) {
  const address = useAddress();
  return (
    <>
      {address.get('after') && <Link to={address.to({ after: null })}>Newest</Link>}
      {next && <Link to={address.to({ after: next })}>Older</Link>}
    </>
  );
}

function Rows<Row>({ label, rows, keyOf, columns, first = 100 }: TableProps<Row>) {
  const [showsAll, setShowsAll] = useState(false);
  const shown = showsAll ? rows : rows.slice(0, first);
  return (
    <div className="table" role="group" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map(([heading, , kind], index) => (
              <th key={index} scope="col" className={kind}>
                <span className={kind === 'actions' ? 'unseen' : undefined}>{heading}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map(([, cell, kind], index) => (
                <td key={index} className={kind}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {shown.length < rows.length && (
        <div className="card-foot">
          <button type="button" className="link" onClick={() => setShowsAll(true)}>
            Show all {formatNumber(rows.length)}
          </button>
        </div>
      )}
    </div>
  );
}
