//! Finds pairs of accesses by two waves to the same bytes, one of them a write, that nothing orders.
//!
//! Such a pair is only a suspect, since compilers load what they never use, and many waves may store one value. So each
//! suspect notes what would have been read, or left in memory, had its accesses come in the other order. The launch
//! then runs again with those bytes in place. It has a race if that changes its outcome.
//!
//! A barrier orders accesses exactly. Atomics are taken more loosely, so that no alarm is false: an access is before
//! another if its wave later released anything, and the other's wave earlier acquired anything. Between work-groups,
//! any wave of each will do.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::Place;

/// The dwords of a page of [`Cell`]s.
const PAGE: usize = 1024;
/// Beyond these, nothing more is noted: instructions in one space, suspects, and other orders for one suspect.
const MAX_EVENTS: usize = 1 << 24;
const MAX_SUSPECTS: usize = 256;
const MAX_SUBSTITUTES: usize = 1 << 14;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum Kind {
    #[default]
    Plain,
    /// It races only with a plain access.
    Atomic,
    /// It never races: a compare-and-swap, whose loop starts from a plain load, or what bypasses the cache.
    Synchronising,
}

/// One memory instruction, as a wave executes it.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Event {
    /// The wave's number in the launch.
    pub wave: u32,
    /// How often the wave has signalled its work-group's barrier.
    pub epoch: u32,
    /// Its number among the wave's memory instructions, counted from 1.
    pub serial: u32,
    pub address: u32,
    pub kind: Kind,
}

/// An event's number, counted from 1, above a bit for each byte that it touched of a dword. The default touches none.
#[derive(Clone, Copy, Default)]
struct Touch(u32);

impl Touch {
    fn bytes(self) -> u8 {
        self.0 as u8 & 0xf
    }
}

/// What has lately happened to a dword.
#[derive(Clone, Copy, Default)]
struct Cell {
    write: Touch,
    /// What that write replaced.
    previous: [u8; 4],
    /// The last plain read, and the last by another wave.
    reads: [Touch; 2],
    /// The last reader read it twice with no other access between, so it is waiting for a flag.
    is_polled: bool,
}

/// LDS, or global memory.
#[derive(Default)]
struct Space {
    events: Vec<Event>,
    pages: FxHashMap<u64, Box<[Cell; PAGE]>>,
    /// The number of the running instruction, once it has touched this space.
    current: Option<u32>,
}

impl Space {
    #[inline]
    fn touch(&mut self, event: Event, bytes: u8) -> Option<Touch> {
        if self.current.is_none() && self.events.len() < MAX_EVENTS {
            self.events.push(event);
            self.current = Some(self.events.len() as u32);
        }
        Some(Touch(self.current? << 4 | u32::from(bytes)))
    }

    /// The event of a touch, if that shares a byte with `bytes`.
    #[inline]
    fn overlapping(events: &[Event], touch: Touch, bytes: u8) -> Option<Event> {
        if touch.bytes() & bytes == 0 { None } else { Some(events[(touch.0 >> 4) as usize - 1]) }
    }
}

#[inline]
fn cell(pages: &mut FxHashMap<u64, Box<[Cell; PAGE]>>, dword: u64) -> &mut Cell {
    &mut pages.entry(dword / PAGE as u64).or_insert_with(|| Box::new([Cell::default(); PAGE]))[dword as usize % PAGE]
}

/// What an access has of one dword.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    /// Its address over four. No global address is as low as an offset in LDS.
    pub dword: u64,
    pub in_lds: bool,
    /// A bit for each byte.
    pub bytes: u8,
}

impl Piece {
    /// Those of its bytes in which two values differ.
    fn differing(self, a: [u8; 4], b: [u8; 4]) -> u8 {
        (0..4).filter(|&byte| a[byte] != b[byte]).fold(0, |bits, byte| bits | 1 << byte) & self.bytes
    }
}

/// The read or the write of one dword by one execution of an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    wave: u32,
    serial: u32,
    dword: u64,
    is_write: bool,
}

/// The bytes that take the place of some of a dword's.
#[derive(Clone, Copy)]
struct Substitute {
    bytes: u8,
    value: [u8; 4],
}

/// Two instructions that met without an order: where they first did, and what the other order gives each time.
pub(crate) struct Suspect {
    pub earlier: Event,
    pub later: Event,
    pub place: Place,
    substitutes: Vec<(Key, Substitute)>,
}

/// What orders the accesses of different waves.
#[derive(Default)]
struct Order {
    /// The number of the running work-group's first wave.
    first_wave: u32,
    /// For each of its waves, how many memory instructions it had executed at its last release.
    released: Vec<u32>,
    /// For each of its waves, one more than the barriers that it had passed at its last acquisition.
    acquired: Vec<u32>,
    /// For each work-group so far, one more than the epoch of its last release through global memory.
    group_released: Vec<u32>,
    group_has_acquired: bool,
    /// The running instruction, and how often its wave has passed the barrier.
    now: Event,
    passed: u32,
}

impl Order {
    #[inline]
    fn may_race(&self, earlier: &Event) -> bool {
        if earlier.wave == self.now.wave {
            return false;
        }
        let conflicts = matches!(
            (earlier.kind, self.now.kind),
            (Kind::Plain, Kind::Plain | Kind::Atomic) | (Kind::Atomic, Kind::Plain)
        );
        conflicts && !self.is_before(earlier)
    }

    fn is_before(&self, earlier: &Event) -> bool {
        let Some(position) = earlier.wave.checked_sub(self.first_wave) else {
            let group = earlier.wave as usize / self.released.len();
            return self.group_has_acquired && self.group_released[group] > earlier.epoch;
        };
        if earlier.epoch < self.passed {
            return true;
        }
        self.released[position as usize] >= earlier.serial
            && self.acquired[self.position(self.now.wave)] > earlier.epoch
    }

    fn position(&self, wave: u32) -> usize {
        (wave - self.first_wave) as usize
    }

    fn release(&mut self, beyond_group: bool) {
        let position = self.position(self.now.wave);
        self.released[position] = self.now.serial;
        if beyond_group && let Some(epoch) = self.group_released.last_mut() {
            *epoch = (*epoch).max(self.now.epoch + 1);
        }
    }

    /// Takes a store that an atomic has read for a release. An atomic store may look like a plain one.
    fn release_at(&mut self, store: &Event) {
        if let Some(position) = store.wave.checked_sub(self.first_wave) {
            let released = &mut self.released[position as usize];
            *released = (*released).max(store.serial);
        } else {
            let epoch = &mut self.group_released[store.wave as usize / self.released.len()];
            *epoch = (*epoch).max(store.epoch + 1);
        }
    }

    fn acquire(&mut self, wave: u32, beyond_group: bool) {
        let position = self.position(wave);
        self.acquired[position] = self.passed + 1;
        self.group_has_acquired |= beyond_group;
    }
}

#[derive(Default)]
pub(crate) struct Detector {
    order: Order,
    /// Global memory, then LDS.
    spaces: [Space; 2],
    suspects: Suspects,
}

#[derive(Default)]
struct Suspects {
    list: Vec<Suspect>,
    /// Positions in that list, by the addresses of the two instructions.
    positions: FxHashMap<(u32, u32), usize>,
}

impl Suspects {
    #[cold]
    fn note(&mut self, [earlier, later]: [Event; 2], key: Key, substitute: Substitute, place: &dyn Fn() -> Place) {
        let pair = (earlier.address, later.address);
        if substitute.bytes == 0 || (self.list.len() == MAX_SUSPECTS && !self.positions.contains_key(&pair)) {
            return;
        }
        let position = *self.positions.entry(pair).or_insert(self.list.len());
        if position == self.list.len() {
            self.list.push(Suspect { earlier, later, place: place(), substitutes: Vec::new() });
        }
        let substitutes = &mut self.list[position].substitutes;
        if substitutes.len() < MAX_SUBSTITUTES {
            substitutes.push((key, substitute));
        }
    }
}

fn key(event: Event, piece: Piece, is_write: bool) -> Key {
    Key { wave: event.wave, serial: event.serial, dword: piece.dword, is_write }
}

impl Detector {
    #[inline]
    fn read(&mut self, piece: Piece, value: [u8; 4], place: &dyn Fn() -> Place) {
        let now = self.order.now;
        let space = &mut self.spaces[usize::from(piece.in_lds)];
        let Some(touch) = space.touch(now, piece.bytes) else { return };
        let cell = cell(&mut space.pages, piece.dword);
        if let Some(write) = Space::overlapping(&space.events, cell.write, piece.bytes)
            && self.order.may_race(&write)
        {
            let bytes = piece.differing(value, cell.previous) & cell.write.bytes();
            self.suspects.note([write, now], key(now, piece, false), Substitute { bytes, value: cell.previous }, place);
        }
        if now.kind != Kind::Plain {
            if let Some(write) = Space::overlapping(&space.events, cell.write, piece.bytes) {
                self.order.release_at(&write);
            }
            return;
        }
        match Space::overlapping(&space.events, cell.reads[0], u8::MAX) {
            Some(last) if last.wave != now.wave => {
                cell.reads = [touch, cell.reads[0]];
                cell.is_polled = false;
            }
            // Another lane of this instruction.
            Some(last) if last.serial == now.serial => cell.reads[0].0 |= touch.0,
            last => {
                cell.reads[0] = touch;
                cell.is_polled = last.is_some_and(|last| last.address == now.address && last.serial + 1 == now.serial);
            }
        }
    }

    #[inline]
    fn write(&mut self, piece: Piece, old: [u8; 4], new: [u8; 4], place: &dyn Fn() -> Place) {
        let now = self.order.now;
        let space = &mut self.spaces[usize::from(piece.in_lds)];
        let Some(touch) = space.touch(now, piece.bytes) else { return };
        let cell = cell(&mut space.pages, piece.dword);
        let rival =
            Space::overlapping(&space.events, cell.write, piece.bytes).filter(|write| self.order.may_race(write));
        let changed = piece.differing(old, new);
        if changed == 0 {
            // Several waves have stored this value, and each of them may read it.
            if rival.is_some() {
                cell.write = Touch::default();
            }
            return;
        }
        if let Some(write) = rival {
            let substitute = Substitute { bytes: changed & cell.write.bytes(), value: old };
            self.suspects.note([write, now], key(now, piece, true), substitute, place);
        }
        for touch in cell.reads {
            let Some(read) = Space::overlapping(&space.events, touch, changed) else { continue };
            if !self.order.may_race(&read) {
                continue;
            }
            if cell.is_polled && read.wave >= self.order.first_wave {
                self.order.release(false);
                self.order.acquire(read.wave, false);
            } else {
                let substitute = Substitute { bytes: changed & touch.bytes(), value: new };
                self.suspects.note([read, now], key(read, piece, false), substitute, place);
            }
        }
        cell.write = touch;
        cell.previous = old;
    }
}

/// Puts the accesses of some suspects in the other order.
pub(crate) struct Replay {
    substitutes: FxHashMap<Key, Substitute>,
    /// The wave and the serial number of each execution that has any.
    affected: FxHashSet<(u32, u32)>,
    /// The running instruction, if it is among those.
    now: Option<Event>,
}

impl Replay {
    pub fn new(suspects: &[Suspect]) -> Self {
        let substitutes: FxHashMap<_, _> = suspects.iter().flat_map(|suspect| &suspect.substitutes).copied().collect();
        let affected = substitutes.keys().map(|key| (key.wave, key.serial)).collect();
        Replay { substitutes, affected, now: None }
    }

    fn substitute(&self, piece: Piece, is_write: bool, value: &mut [u8; 4]) {
        let Some(now) = self.now else { return };
        let Some(substitute) = self.substitutes.get(&key(now, piece, is_write)) else { return };
        for byte in (0..4).filter(|byte| substitute.bytes & (1 << byte) != 0) {
            value[byte] = substitute.value[byte];
        }
    }
}

/// What a run does about races.
pub(crate) enum Races {
    /// A launch of one wave has none.
    Impossible,
    Sought(Box<Detector>),
    Replayed(Replay),
}

/// Calls `visit` with each dword's part of `data`, which it may change, and with the same part of `other`.
#[inline]
fn each_piece(
    address: u64,
    in_lds: bool,
    data: &mut [u8],
    other: &[u8],
    mut visit: impl FnMut(Piece, &mut [u8; 4], [u8; 4]),
) {
    let mut done = 0;
    while done < data.len() {
        let at = address + done as u64;
        let first = at as usize % 4;
        let length = (4 - first).min(data.len() - done);
        let mut values = [[0; 4]; 2];
        for index in 0..length {
            values[0][first + index] = data[done + index];
            values[1][first + index] = other.get(done + index).copied().unwrap_or(0);
        }
        let [mut value, other_value] = values;
        visit(Piece { dword: at / 4, in_lds, bytes: ((1 << length) - 1) << first }, &mut value, other_value);
        data[done..done + length].copy_from_slice(&value[first..first + length]);
        done += length;
    }
}

impl Races {
    pub fn start_group(&mut self, first_wave: u32, waves: u32) {
        let Races::Sought(detector) = self else { return };
        let order = &mut detector.order;
        order.first_wave = first_wave;
        order.released = vec![0; waves as usize];
        order.acquired = vec![0; waves as usize];
        order.group_released.push(0);
        order.group_has_acquired = false;
        detector.spaces[1] = Space::default();
    }

    /// Begins an instruction of a wave that has `passed` this many barriers.
    #[inline]
    pub fn begin(&mut self, event: Event, passed: u32) {
        match self {
            Races::Impossible => {}
            Races::Sought(detector) => {
                detector.order.now = event;
                detector.order.passed = passed;
                for space in &mut detector.spaces {
                    space.current = None;
                }
            }
            Races::Replayed(replay) => {
                replay.now = if replay.affected.contains(&(event.wave, event.serial)) { Some(event) } else { None };
            }
        }
    }

    /// The instruction may tell other waves that what its wave did so far is done.
    pub fn release(&mut self, beyond_group: bool) {
        if let Races::Sought(detector) = self {
            detector.order.release(beyond_group);
        }
    }

    /// The instruction may learn that other waves are done.
    pub fn acquire(&mut self, beyond_group: bool) {
        if let Races::Sought(detector) = self {
            detector.order.acquire(detector.order.now.wave, beyond_group);
        }
    }

    /// Whether a barrier or atomics may put what another wave did in this epoch before the running instruction.
    pub fn may_follow(&self, wave: u32, epoch: u32) -> bool {
        match self {
            Races::Sought(detector) => detector.order.is_before(&Event { wave, epoch, ..Event::default() }),
            Races::Impossible | Races::Replayed(_) => false,
        }
    }

    /// Sees the bytes that a lane has read.
    #[inline]
    pub fn read(&mut self, address: u64, in_lds: bool, data: &mut [u8], place: &dyn Fn() -> Place) {
        match self {
            Races::Sought(detector) => {
                each_piece(address, in_lds, data, &[], |piece, value, _| detector.read(piece, *value, place))
            }
            Races::Replayed(replay) if replay.now.is_some() => {
                each_piece(address, in_lds, data, &[], |piece, value, _| replay.substitute(piece, false, value));
            }
            Races::Impossible | Races::Replayed(_) => {}
        }
    }

    /// Sees the bytes that a lane is about to write over `old`.
    #[inline]
    pub fn write(&mut self, address: u64, in_lds: bool, old: &[u8], data: &mut [u8], place: &dyn Fn() -> Place) {
        match self {
            Races::Sought(detector) => {
                each_piece(address, in_lds, data, old, |piece, new, old| detector.write(piece, old, *new, place));
            }
            Races::Replayed(replay) if replay.now.is_some() => {
                each_piece(address, in_lds, data, old, |piece, new, _| replay.substitute(piece, true, new));
            }
            Races::Impossible | Races::Replayed(_) => {}
        }
    }

    pub fn into_suspects(self) -> Vec<Suspect> {
        match self {
            Races::Sought(detector) => detector.suspects.list,
            Races::Impossible | Races::Replayed(_) => Vec::new(),
        }
    }
}
