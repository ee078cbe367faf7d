// npm runs this before `npm start` and `npm test`, whose scripts an old Node cannot parse. It keeps to Node 12's syntax.
// The versions are those of `engines` in package.json. The built command checks them too, in src/cli/main.ts.
const [major, minor] = process.versions.node.split('.').map(Number);

if (major < 20 || (major === 20 && minor < 19) || major === 21 || (major === 22 && minor < 2)) {
  console.error(
    `retegate needs Node 20 from 20.19, or Node 22.2 or later, but ${process.execPath} is ${process.version}.`,
  );
  process.exitCode = 1;
}
