// The relative links of a Markdown file, resolved as GitHub does.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { projectRoot } from '@flintwheel/service';
import { allNodes, type MarkdownNode, readPage } from './page';

export interface Link {
  /** As it is written. */
  url: string;
  /** From the project's root. */
  file: string;
  anchor?: string;
}

const HAS_SCHEME = /^[a-z][a-z\d+.-]*:/i;

/** `path` is that of the file in which the nodes stand. */
export function linksIn(nodes: MarkdownNode[], path: string): Link[] {
  return allNodes(nodes).flatMap(({ url }) => {
    if (url === undefined || HAS_SCHEME.test(url)) return [];
    const [target, anchor] = url.split('#').map(decodeURIComponent);
    return { url, file: target ? join(dirname(path), target) : path, anchor };
  });
}

export function resolves({ file, anchor }: Link): boolean {
  if (!existsSync(join(projectRoot(), file))) return false;
  return !anchor || !file.endsWith('.md') || anchorsOf(readPage(file)).includes(anchor);
}

/** A heading that comes a second time gets `-1`, and so on. */
export function anchorsOf(page: MarkdownNode[]): string[] {
  const slugs = allNodes(page)
    .filter(({ type }) => type === 'heading')
    .map(slugOf);
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier > 0 ? `${slug}-${earlier}` : slug;
  });
}

const slugOf = (heading: MarkdownNode) =>
  allNodes([heading])
    .map(({ value = '' }) => value)
    .join('')
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, '')
    .replaceAll(' ', '-');
