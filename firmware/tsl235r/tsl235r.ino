// Measures a TSL235R light sensor on an Arduino Uno or Nano, and switches one output pin.
// The wiring and the frames are described in docs/reference/firmware.md.
//
// Timer1 counts the sensor's pulses in hardware. Timer0 reads it every millisecond, long before its 16 bits can
// wrap, so no pulse falls between two gates. That takes Timer0 from the core: millis() and delay() do not work here.

#include <avr/eeprom.h>
#include <avr/sleep.h>
#include <avr/wdt.h>
#include <util/atomic.h>
#include <util/crc16.h>

const uint8_t SENSOR_PIN = 5;  // Timer1's clock input: no other pin will do.
const uint8_t OUTPUT_PIN = 7;  // Not 13, which the bootloader flashes at every reset.
const uint32_t BAUD = 115200;
const uint32_t SATURATED_HZ = 500000;
const uint8_t ENOUGH_PULSES = 100;  // With fewer, one pulse more or less is over 1 %.
const uint8_t LONGEST_GATE = 10;    // Seconds. Even in the dark a live sensor gives a few pulses in this time.
const uint32_t LONGEST_LIMIT = 86400;  // Seconds. A longer limit on the output is cut to this.
uint16_t *const ID_ADDRESS = (uint16_t *)(E2END - 1);

volatile uint32_t pulsesInSecond;
volatile bool secondHasEnded;

// The counts of the latest seconds that were too dark to stand alone, newest first.
uint8_t darkCounts[LONGEST_GATE];
uint8_t darkSeconds;
uint8_t silentSeconds;

uint16_t id;
uint16_t sequence;
volatile bool output;
// The milliseconds until the output goes off, or 0 for no limit. Unlike a deadline, a countdown cannot wrap.
volatile uint32_t outputTimeLeft;

void setOutput(bool on, uint32_t milliseconds) {
  ATOMIC_BLOCK(ATOMIC_RESTORESTATE) {
    output = on;
    outputTimeLeft = milliseconds;
    digitalWrite(OUTPUT_PIN, on);
    digitalWrite(LED_BUILTIN, on);
  }
}

ISR(TIMER0_COMPA_vect) {
  static uint16_t lastCount, milliseconds;
  static uint32_t pulses;
  const uint16_t count = TCNT1;
  pulses += (uint16_t)(count - lastCount);
  lastCount = count;
  if (outputTimeLeft > 0 && --outputTimeLeft == 0) setOutput(false, 0);
  // A whole second holds whole cycles of both 50 Hz and 60 Hz flicker.
  if (++milliseconds < 1000) return;
  pulsesInSecond = pulses;
  secondHasEnded = true;
  milliseconds = 0;
  pulses = 0;
}

// Drawn once from the noise on the analogue pins, since cheap boards have no serial number.
uint16_t boardId() {
  uint16_t drawn = eeprom_read_word(ID_ADDRESS);
  if (drawn != 0xffff) return drawn;
  for (uint8_t i = 0; i < 240; i++) drawn = _crc_ccitt_update(drawn, analogRead(A0 + i % 6));
  if (drawn == 0xffff) drawn = 0;
  eeprom_write_word(ID_ADDRESS, drawn);
  return drawn;
}

void printFrame(uint32_t pulses, uint8_t seconds) {
  char hz[20] = "";
  if (pulses > 0) {
    const uint32_t hundredths = (pulses * 100 + seconds / 2) / seconds;
    snprintf_P(hz, sizeof hz, PSTR(",hz=%lu.%02u"), hundredths / 100, (unsigned)(hundredths % 100));
  }
  const char *sensor = pulses == 0 ? "silent" : pulses >= SATURATED_HZ ? "saturated" : "ok";
  char body[88];
  snprintf_P(body, sizeof body, PSTR("TSL235R,id=%04x,seq=%u%s,gate=%u,sensor=%s,out=%u"), id, sequence, hz,
             seconds * 1000u, sensor, output);
  uint8_t checksum = 0;
  for (const char *at = body; *at; at++) checksum ^= *at;
  char ending[4];
  snprintf_P(ending, sizeof ending, PSTR("*%02X"), checksum);
  Serial.print('$');
  Serial.print(body);
  Serial.println(ending);
  if (++sequence == 0) sequence = 1;  // 0 is kept to mean a reset.
}

void endSecond(uint32_t pulses) {
  if (pulses > 0) silentSeconds = 0;
  else if (silentSeconds < LONGEST_GATE) silentSeconds++;

  if (pulses >= ENOUGH_PULSES || silentSeconds == LONGEST_GATE) {
    darkSeconds = 0;
    return printFrame(pulses, pulses > 0 ? 1 : LONGEST_GATE);
  }
  memmove(darkCounts + 1, darkCounts, LONGEST_GATE - 1);
  darkCounts[0] = pulses;
  if (darkSeconds < LONGEST_GATE) darkSeconds++;
  // Night or a broken wire? Say nothing until a pulse, or its long absence, tells which.
  if (pulses == 0) return;

  uint8_t seconds = 1;
  while (seconds < darkSeconds && pulses < ENOUGH_PULSES) pulses += darkCounts[seconds++];
  printFrame(pulses, seconds);
}

// R1 and R0 act at once, with or without a line ending, but not as part of a word such as ERROR1.
// A number after R1, on the same line, is the most seconds for which the output stays on. Each digit acts at once too.
void obey(char received) {
  static enum { BETWEEN_WORDS, AFTER_R, AFTER_R1, BEFORE_LIMIT, IN_LIMIT, IN_WORD } state;
  static uint32_t limit;
  if (state == AFTER_R && (received == '0' || received == '1')) {
    setOutput(received == '1', 0);
    state = received == '1' ? AFTER_R1 : BETWEEN_WORDS;
    limit = 0;
  } else if ((state == AFTER_R1 || state == BEFORE_LIMIT) && isblank(received)) {
    state = BEFORE_LIMIT;
  } else if ((state == BEFORE_LIMIT || state == IN_LIMIT) && isdigit(received)) {
    limit = min(limit * 10 + (received - '0'), LONGEST_LIMIT);
    setOutput(limit > 0, limit * 1000);
    state = IN_LIMIT;
  } else if (received >= 0 && received <= ' ') {
    state = BETWEEN_WORDS;
  } else {
    state = state != AFTER_R && state != IN_WORD && received == 'R' ? AFTER_R : IN_WORD;
  }
}

void setup() {
  MCUSR = 0;
  wdt_enable(WDTO_4S);
  pinMode(OUTPUT_PIN, OUTPUT);
  pinMode(LED_BUILTIN, OUTPUT);
  pinMode(SENSOR_PIN, INPUT_PULLUP);  // A loose wire would otherwise count mains hum.
  id = boardId();
  Serial.begin(BAUD);
  Serial.println(F("# retegate tsl235r firmware 2"));

  ATOMIC_BLOCK(ATOMIC_RESTORESTATE) {
    TCCR1A = 0;
    TCCR1B = _BV(CS12) | _BV(CS11) | _BV(CS10);  // Rising edges of the sensor's pin.
    TCNT1 = 0;
    TCCR0A = _BV(WGM01);  // Counts to OCR0A, at the core's F_CPU / 64.
    OCR0A = F_CPU / 64 / 1000 - 1;
    TCNT0 = 0;
    TIFR0 = _BV(OCF0A);
    TIMSK0 = _BV(OCIE0A);
  }
  set_sleep_mode(SLEEP_MODE_IDLE);
}

void loop() {
  while (Serial.available()) obey(Serial.read());
  if (secondHasEnded) {
    uint32_t pulses;
    ATOMIC_BLOCK(ATOMIC_RESTORESTATE) {
      pulses = pulsesInSecond;
      secondHasEnded = false;
    }
    endSecond(pulses);
    wdt_reset();  // Only here, so that a stopped timer resets the board just as a stuck loop does.
  }
  sleep_mode();
}
