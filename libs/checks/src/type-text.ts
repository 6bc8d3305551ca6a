// Reads types as Spark prints them, such as `struct<zip:char(5),tags:array<string>>`.

export interface Field {
  name: string;
  type: string;
}

/** In the place of a type, and not of a field's name. */
const TEXT_TYPE = /\b(string|(?:var)?char(?:acter)?\s*\(\s*\d+\s*\))(?=\s*(?:[,>]|not\s+null|$))/gi;

export const withoutSpelling = (type: string) => type.toLowerCase().replace(/\s+/g, '');

/** The type of an array's items, however deep. Any other type is its own. */
export const innermost = (type: string): string =>
  type.startsWith('array<') ? innermost(type.slice('array<'.length, -1)) : type;

/** None unless the type is a struct. */
export function fieldsOf(type: string): Field[] {
  const inside = /^struct<(.+)>$/s.exec(type)?.[1] ?? '';
  const fields: string[] = [];
  let depth = 0;
  let start = 0;
  for (const { 0: mark, index } of `${inside},`.matchAll(/[<>(),]/g)) {
    if (mark !== ',') depth += '<('.includes(mark) ? 1 : -1;
    else if (depth === 0) {
      fields.push(inside.slice(start, index));
      start = index + 1;
    }
  }
  return fields.flatMap((field) => {
    const [, name, fieldType] = /^([^<]*):(.+)$/s.exec(field) ?? [];
    return name && fieldType ? { name, type: fieldType } : [];
  });
}

/** For two types that differ at most in their kinds of text. `string` stands for any of them. */
export function hasTextTypes(actual: string, expected: string): boolean {
  const textTypesOf = (type: string) =>
    (type.replace(/`[^`]*`/g, '``').match(TEXT_TYPE) ?? []).map((text) =>
      withoutSpelling(text).replace('character', 'char'),
    );
  const found = textTypesOf(actual);
  return textTypesOf(expected).every((text, index) => text === 'string' || text === found[index]);
}
