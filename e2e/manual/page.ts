// Reads the project's Markdown with Prettier's parser, so that code is never taken for a heading or a link.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '@flintwheel/service';
import type { ParserOptions } from 'prettier';
import { parsers } from 'prettier/plugins/markdown';

/** The part of an mdast node that these tests read. */
export interface MarkdownNode {
  type: string;
  children?: MarkdownNode[];
  value?: string;
  depth?: number;
  lang?: string | null;
  url?: string;
}

/** The pages for users, by their paths from the project's root. The architecture is for contributors. */
export const manualPages = (): string[] =>
  readdirSync(join(projectRoot(), 'docs'), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md') && name !== 'architecture.md')
    .map((name) => join('docs', name))
    .sort();

/** The headings, paragraphs, tables and so on of a text, in order. */
export const parseMarkdown = (text: string): MarkdownNode[] =>
  (parsers.markdown.parse(text, {} as ParserOptions) as Required<MarkdownNode>).children;

/** Hundreds of links lead to the same few pages. */
const parsed = new Map<string, MarkdownNode[]>();

export function readPage(path: string): MarkdownNode[] {
  const page = parsed.get(path) ?? parseMarkdown(readFileSync(join(projectRoot(), path), 'utf8'));
  parsed.set(path, page);
  return page;
}

/** What stands before the first `##`. */
export function openingOf(page: MarkdownNode[]): MarkdownNode[] {
  const end = page.findIndex(({ type, depth }) => type === 'heading' && depth !== 1);
  return end < 0 ? page : page.slice(0, end);
}

/** The nodes and all that they hold, in the order of the text. */
export const allNodes = (nodes: MarkdownNode[]): MarkdownNode[] =>
  nodes.flatMap((node) => [node, ...allNodes(node.children ?? [])]);
