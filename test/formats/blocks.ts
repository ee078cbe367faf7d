/** A VE.Direct block, with its checksum. */
export function veDirectBlock(fields) {
  const lines = Object.entries(fields).map(([label, value]) => `\r\n${label}\t${value}`);
  const bytes = Buffer.from(`${lines.join('')}\r\nChecksum\t`);
  return Buffer.concat([bytes, Buffer.of(-bytes.reduce((sum, byte) => sum + byte, 0) & 255)]);
}

/** A P1 telegram. Its CRC is worked out bit by bit, apart from the library that checks it. */
export function telegram(...lines) {
  const text = `/XYZ5\\2TEST-1\r\n\r\n1-3:0.2.8(50)\r\n${lines.join('\r\n')}\r\n!`;
  let crc = 0;
  for (const byte of Buffer.from(text)) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? (crc >> 1) ^ 0xa001 : crc >> 1;
  }
  return `${text}${crc.toString(16).toUpperCase().padStart(4, '0')}\r\n`;
}
