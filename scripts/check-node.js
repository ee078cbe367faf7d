// npm runs this before `npm start` and `npm test`, whose scripts an old Node cannot parse. It keeps to Node 12's syntax.
// The version is that of `engines` in package.json. The built command checks it too, in src/cli/main.ts.
const [major, minor] = process.versions.node.split('.').map(Number);

if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`retegate needs Node 20.19 or later, but ${process.execPath} is ${process.version}.`);
  process.exitCode = 1;
}
