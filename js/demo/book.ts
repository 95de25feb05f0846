/** The pages among the files that were dropped. */

import { BlobReader, BlobWriter, configure, type FileEntry, ZipReader } from "@zip.js/zip.js/lib/zip-core-custom.js";

export interface Sheet {
  name: string;
  read(): Promise<Blob>;
}

const IMAGE = /\.(jpe?g|jfif|png|webp|gif|avif|bmp|jxl|tiff?)$/i;
// What systems and programs leave behind. A leading dot alone does not say so: titles have those too.
const STRAY = /(^|\/)(\._|(__macosx|@eadir|\.@__thumb|\.(thumb|trash|cache|appledouble)[^/]*)\/)/i;
const OTHER_BOOKS = { "Rar!": "a RAR archive", "7z": "a 7z archive", "%PDF": "a PDF" };
const LARGEST = 2 ** 28; // bytes of one page

configure({ useWebWorkers: false });
const { compare } = new Intl.Collator("en", { numeric: true });

export async function sheetsOf(files: File[]): Promise<Sheet[]> {
  const books = inOrder(files).map((file) =>
    opened(file).catch((error) => Promise.reject(new Error(`${file.name}: ${error.message}`))),
  );
  return (await Promise.all(books)).flat();
}

/** A file's first bytes say what it is, since many a CBZ is named CBR, and the other way round. */
async function opened(file: File): Promise<Sheet[]> {
  const start = await file
    .slice(0, 4)
    .text()
    .catch(() => Promise.reject(new Error("cannot be read. If it is a folder, drop the files in it.")));
  if (!start) throw new Error("the file is empty.");
  for (const [signature, kind] of Object.entries(OTHER_BOOKS)) {
    if (start.startsWith(signature)) throw new Error(`this is ${kind}. This page opens only images and CBZ files.`);
  }
  if (!start.startsWith("PK")) return [{ name: file.name, read: async () => file }];

  const entries = await new ZipReader(new BlobReader(file), { strictness: "tolerant", checkCrc32: true })
    .getEntries()
    .catch(() => Promise.reject(new Error("the archive is damaged or incomplete.")));
  const sheets = entries
    .filter((entry) => !entry.directory)
    .map((entry) => ({ name: entry.filename.replaceAll("\\", "/"), read: () => unpacked(entry) }))
    .filter(({ name }) => IMAGE.test(name) && !STRAY.test(name));
  if (!sheets.length) throw new Error("the archive holds no images.");
  return inOrder(sheets);
}

async function unpacked(entry: FileEntry): Promise<Blob> {
  if (entry.encrypted) throw new Error("it is locked with a password.");
  if (entry.uncompressedSize > LARGEST) throw new Error("it is too large for a page.");
  return entry
    .getData(new BlobWriter())
    .catch((error) => Promise.reject(new Error(`it cannot be unpacked (${error.message}).`)));
}

/** 2 before 10, folder by folder, and `1.png` before `1a.png`. */
function inOrder<T extends { name: string }>(named: T[]): T[] {
  const parts = ({ name }: T) => name.replace(/\.[^./]*$/, "").split("/");
  return [...named].sort((first, second) => {
    const [a, b] = [parts(first), parts(second)];
    return a.map((part, n) => compare(part, b[n] ?? "")).find(Boolean) ?? a.length - b.length;
  });
}
