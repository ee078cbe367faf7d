import { chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startDaemon } from '../support/daemon.js';
import { freePort } from '../support/ports.js';
import { hasProgram, programPath } from '../support/programs.js';
import { serve } from '../support/server.js';
import { startUpstream } from '../support/upstream.js';

const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];
const WARM = { warm: { when: 'temperature > 8', message: '{device} is at {temperature}' } };

describe.skipIf(!hasProgram('chromium'))('the web page', () => {
  let browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: programPath('chromium'), args: QUIET });
  });
  afterAll(() => browser?.close());

  /** The test fails if the page throws, breaks its security policy or asks another host for anything. */
  async function visit(url, width = 1200) {
    const page = await browser.newPage({ viewport: { width, height: 900 }, locale: 'en-GB' });
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (line) => /Security Policy|Trusted/.test(line.text()) && faults.push(line.text()));
    page.on('request', (request) => request.url().startsWith(url) || faults.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    const text = (selector) =>
      expect.poll(async () => (await page.locator(selector).allInnerTexts()).join('\n'));
    const plot = () => expect.poll(() => page.getByRole('img').first().getAttribute('aria-label'));
    return { page, text, plot };
  }

  /** How many pixels of the first plot have a colour, rather than the grey of its axes. */
  const colouredPixels = (page) =>
    page
      .locator('canvas')
      .first()
      .evaluate((canvas) => {
        const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
        return data.filter((red, at) => at % 4 === 0 && data[at + 3] > 128 && data[at + 2] - red > 60).length;
      });

  test('plots the history of several devices, draws a live point, and downloads them', async () => {
    const served = await serve({ alerts: WARM });
    const time = new Date(Date.now() - 5 * 3_600_000).toISOString();
    await served.post(JSON.stringify({ temperature: -3, time }), 'in/fridge');
    await served.post('{"temperature":4}', 'in/fridge');
    await served.post('{"temperature":6}', 'in/cellar');
    const { page, text, plot } = await visit(served.url);
    await text('#headline').toBe('All is well');
    await plot().toContain('cellar from 6 to 6; fridge from 4 to 4');

    const before = await colouredPixels(page);
    await served.post('{"temperature":1.5}', 'in/cellar');
    await plot().toContain('cellar from 1.5 to 6');
    await text('#devices li').toMatch(/cellar\s+(just now|\d+ s ago)\s+temperature\s+1.5/);
    await expect.poll(() => colouredPixels(page)).toBeGreaterThan(before + 50);

    await page.getByRole('button', { name: '24h' }).click();
    await plot().toContain('fridge from -3 to 4');
    await page.getByRole('button', { name: 'temperature 1.5' }).click();
    await plot().not.toContain('cellar');
    const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('CSV').click()]);
    const csv = (await (await download.createReadStream()).toArray()).join('');
    expect(csv).toMatch(
      /^\uFEFFtime,device,property,value,unit\n\S+,fridge,temperature,-3,\n\S+,fridge,temperature,4,\n$/,
    );
  });

  test('does not say that all is well while an alert is blind', async () => {
    const served = await serve({ alerts: WARM, grace: '1s' });
    const { text } = await visit(served.url);
    await served.post('{"temperature":"<b>ERR"}', 'in/fridge');
    await text('#headline').toBe('1 fault');
    await text('#concerns li').toContain('Cannot watch fridge: temperature is the text "<b>ERR"');
    await text('#devices li').toContain('warm is blind');
    await served.post('{"temperature":4}', 'in/fridge');
    await text('#headline').toBe('All is well');
  });

  test('shows an alert as it is raised, explains it, and mutes it by keyboard', async () => {
    const served = await serve({ alerts: WARM });
    const { page, text, plot } = await visit(served.url);
    await text('#headline').toBe('All is well');
    await served.post('{"temperature":9.5}', 'in/fridge');
    await text('#headline').toBe('1 open alert');
    await text('#concerns').toContain('fridge is at 9.5');
    await text('#events').toContain('warm raised');
    await plot().toContain('Alerts: warm');

    await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    await text('dialog').toMatch(/Readings that it rests on[^]*fridge\s+temperature\s+9.5/);
    for (const key of ['Escape', 'Tab', 'Enter']) await page.keyboard.press(key);
    await text('#concerns').toContain('muted until');
    expect(served.daemon.status()).toMatchObject({
      alerts: [{ muted: true }],
      mutes: [{ rule: 'warm', device: 'fridge' }],
    });

    await page.keyboard.press('Enter');
    await expect.poll(() => served.daemon.status().mutes).toEqual([]);
    await served.post('{"temperature":4}', 'in/fridge');
    await text('#headline').toBe('All is well');
  });

  test('on a phone, shows markup from a device as text everywhere, and answers a query', async () => {
    const name = '<img src=x onerror="document.title=\'run\'">';
    const daemon = await startDaemon({ sources: { in: { http: true } }, alerts: WARM });
    await daemon.post(`in/${encodeURIComponent(name)}`, {
      temperature: 9,
      note: `<b>${'long'.repeat(40)}</b>`,
    });
    const { page, text } = await visit(daemon.url, 360);
    for (const part of ['#devices h3', '#concerns', '#events', 'figcaption'])
      await text(part).toContain(name);
    await text('#devices').toContain('<b>long');
    await page.locator('#events button').click();
    await text('dialog table').toContain(name);
    await page.keyboard.press('Escape');

    await page.getByText('Ask in SPARQL').click();
    await page.getByRole('button', { name: 'Run', exact: true }).click();
    await text('#answer tr').toContain(`${name}\tprop:temperature\t9`);
    expect(await page.locator('img, b').count()).toBe(0);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
    await page.getByLabel('SPARQL query').fill('SELECT');
    await page.keyboard.press('Control+Enter');
    await text('#answer').toMatch(/^query:1:\d+: /);
  });

  test('asks for the token once, says when it has lost the gateway, and finds it again', async () => {
    const served = await serve({
      alerts: WARM,
      server: { listen: `127.0.0.1:${await freePort()}`, token: 'sesame' },
    });
    const { page, text } = await visit(served.url);
    const signIn = async (token) => {
      await page.getByPlaceholder('Token').fill(token);
      await page.keyboard.press('Enter');
    };
    await signIn('wrong €');
    await text('#sign-in-error').toBe('That is not the token.');
    await signIn('sesame');
    await text('#headline').toBe('All is well');
    await page.reload();
    await text('#link').toBe('Live');

    await served.daemon.stop();
    await text('#headline').toBe('The gateway does not answer');
    await served.restart();
    await text('#headline').toBe('All is well');
  });

  test("a message's link opens a form, which acknowledges when its button is pressed", async () => {
    const [chat, listen] = [await startUpstream(), `127.0.0.1:${await freePort()}`];
    const served = await serve({
      alerts: { warm: { when: 'temperature > 8' } },
      sinks: { ana: { http: chat.url, body: '{links}' } },
      server: { listen, url: `http://${listen}`, token: 'key', public: ['/sources'] },
    });
    await served.post('{"temperature":9}');
    await expect.poll(chat.bodies).toHaveLength(1);
    const page = await browser.newPage();
    onTestFinished(() => page.close());
    await page.goto(chat.bodies()[0].replace('Acknowledge: ', ''));
    await page.getByLabel('Note').fill('Tür zu');
    expect(served.daemon.status().alerts[0].acknowledged).toBeUndefined();
    await page.getByRole('button', { name: 'Acknowledge' }).click();
    await page.getByRole('heading', { name: 'Acknowledged' }).waitFor();
    expect(served.daemon.status().alerts[0].acknowledged).toMatchObject({ by: 'ana', note: 'Tür zu' });
  });
});
