import Sqlite from 'better-sqlite3';

/**
 * Sorts more than memory holds, in a temporary database that SQLite deletes by itself.
 * Items must be plain data. Those with one key keep their order.
 */
export async function* sortedOnDisk<Item>(
  items: AsyncIterable<Item>,
  keyOf: (item: Item) => number,
): AsyncGenerator<Item> {
  const database = new Sqlite('');
  try {
    database.exec('PRAGMA cache_size = -4000; CREATE TABLE items (key REAL, item TEXT); BEGIN');
    const insert = database.prepare('INSERT INTO items VALUES (?, ?)');
    for await (const item of items) insert.run(keyOf(item), JSON.stringify(item));
    const sorted = database.prepare<[], string>('SELECT item FROM items ORDER BY key, rowid').pluck();
    for (const item of sorted.iterate()) yield JSON.parse(item) as Item;
  } finally {
    database.close();
  }
}
