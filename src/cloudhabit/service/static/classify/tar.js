// A GNU tar archive that only points to its files, so nothing is read until it is uploaded.
const BLOCK = 512;
const encoded = (text) => new TextEncoder().encode(text);
const padding = (size) => new Uint8Array(-size & (BLOCK - 1));

function header(name, size, type) {
  const block = new Uint8Array(BLOCK);
  const fields = { 0: name, 124: size.toString(8).padStart(11, "0"), 148: " ".repeat(8), 156: type, 257: "ustar  " };
  for (const [offset, text] of Object.entries(fields)) block.set(encoded(text), Number(offset));
  const checksum = block.reduce((sum, byte) => sum + byte, 0);
  block.set(encoded(`${checksum.toString(8).padStart(6, "0")}\0`), 148);
  return block;
}

// Every name is written as a long one, which has no limit.
function member({ file, path }) {
  const name = encoded(`${path}\0`);
  const longName = [header("././@LongLink", name.length, "L"), name, padding(name.length)];
  return [...longName, header("file", file.size, "0"), file, padding(file.size)];
}

export const tarOf = (name, members) => new File([...members.flatMap(member), new Uint8Array(2 * BLOCK)], name);
