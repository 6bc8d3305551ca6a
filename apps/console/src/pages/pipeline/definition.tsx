import { getPipeline, type ResponseOf } from '@flintwheel/api';
import { structuredPatch } from 'diff';
import { useMemo } from 'react';
import { PACE, useApi } from '../../data';
import { formatInstant, plain } from '../../text';
import { Select } from '../../ui/controls';
import { Empty, Loaded } from '../../ui/feedback';
import { useAddress } from '../../ui/hooks';
import { Card } from '../../ui/layout';
import { type Line, Lines } from '../../ui/lines';
import { useOutline } from './pipeline';

const DIFF_TIMEOUT_MS = 2000;
const KINDS: Partial<Record<string, Line['kind']>> = { '+': 'added', '-': 'removed' };

function diffOf(before: string, after: string): Line[] | undefined {
  const [a, b] = [before, after].map((source) => `${plain(source).trimEnd()}\n`);
  const patch = structuredPatch('', '', a ?? '', b ?? '', '', '', { context: 4, timeout: DIFF_TIMEOUT_MS });
  return patch?.hunks.flatMap(({ oldStart, newStart, lines }, index): Line[] => {
    let [old, current] = [oldStart, newStart];
    const numbered = lines.map((text) => {
      const kind = KINDS[text.charAt(0)];
      const number = kind === 'removed' ? old : current;
      if (kind !== 'added') old++;
      if (kind !== 'removed') current++;
      return { number, text, kind };
    });
    return index === 0 ? numbered : [{ text: '', kind: 'gap' }, ...numbered];
  });
}

/** The file, and below it what was applied with it. A version is all of these. */
function wholeText({ source, vars, sql, files }: ResponseOf<typeof getPipeline>): string {
  const part = (heading: string, lines: string[]) =>
    lines.length > 0 ? ['', `# ── ${heading}`, ...lines] : [];
  const pairs = (values: object) =>
    Object.entries(values)
      .map(([key, value]) => `${key}: ${value}`)
      .sort();
  return [
    source.trimEnd(),
    ...part('The vars as applied, which are the ones that runs use', pairs(vars)),
    ...Object.entries(sql).flatMap(([job, text]) => part(`The SQL of ${job}`, [text.trimEnd()])),
    ...part('The local files, each with its SHA-256', pairs(files)),
  ].join('\n');
}

function Diff({ before, after }: { before: string; after: string }) {
  const lines = useMemo(() => diffOf(before, after), [before, after]);
  if (!lines)
    return <Empty title="These differ too much to compare here" text="Look at each version by itself." />;
  if (lines.length === 0)
    return <Empty title="No difference" text="The two have the same text, vars and files." />;
  return <Lines label="Differences" lines={lines} />;
}

export default function DefinitionTab() {
  const { name, version: latest, versions } = useOutline();
  const address = useAddress();
  const version = Number(address.get('version')) || latest;
  const asked = Number(address.get('against')) || undefined;
  const against = asked === version ? undefined : asked;
  const shown = useApi(getPipeline, { params: { name }, query: { version } }, { pace: PACE.once });
  const other = useApi(
    getPipeline,
    { params: { name }, query: { version: against } },
    { pace: PACE.once, enabled: against !== undefined },
  );
  const options = versions.map((one) => one.version);
  const describe = (number: number) => {
    const appliedAt = versions.find((one) => one.version === number)?.appliedAt;
    return appliedAt ? `${number}, of ${formatInstant(appliedAt)}` : String(number);
  };
  return (
    <Card
      title={against ? `Changes from version ${against} to ${version}` : `Version ${version}`}
      tools={
        options.length > 1 && (
          <>
            <Select
              label="Version"
              value={version}
              options={options}
              describe={describe}
              onChange={(chosen) => address.set({ version: chosen })}
            />
            <Select
              label="Compare with"
              value={against}
              options={options.filter((one) => one !== version)}
              none="nothing"
              describe={describe}
              onChange={(chosen) => address.set({ against: chosen, version })}
            />
          </>
        )
      }
    >
      <Loaded query={shown} what="the definition">
        {(applied) =>
          against ? (
            <Loaded query={other} what="the other version">
              {(old) => <Diff before={wholeText(old)} after={wholeText(applied)} />}
            </Loaded>
          ) : (
            <Lines
              label="Definition"
              lines={plain(wholeText(applied))
                .split('\n')
                .map((text, index) => ({ number: index + 1, text }))}
            />
          )
        }
      </Loaded>
    </Card>
  );
}
