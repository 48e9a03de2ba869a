//! The host's side of `__ockl_hostcall_internal`, by the layout in `devhostcall.hpp` of ROCm's runtime.
//!
//! A wave takes a packet from a stack of free ones, fills a slot for each active lane, pushes it on a stack of ready
//! ones, and sleeps until the host clears its flag. Each lane sends a message, in as many calls as that takes.

use rustc_hash::FxHashMap;

use super::format::{Slots, print};
use super::{MAX_PRINTED, number};
use crate::error::Fault;
use crate::registers::lanes_of;

/// One for each wave of the largest work-group. A pointer to a packet has its index in the low bits, and a tag above.
const PACKETS: usize = 32;

/// The fields at the start of the buffer.
const HEADERS_POINTER: usize = 0;
const PAYLOADS_POINTER: usize = 8;
const DOORBELL_POINTER: usize = 16;
const FREE_STACK: usize = 24;
const READY_STACK: usize = 32;
const INDEX_MASK: usize = 40;

/// The fields of a packet's header. The last holds the service, and above it the flag that a wave waits on.
const NEXT: usize = 0;
const ACTIVE_LANES: usize = 8;
const SERVICE: usize = 16;
const HEADER_BYTES: usize = 24;
const SLOT_BYTES: usize = 64;
const PAYLOAD_BYTES: usize = 64 * SLOT_BYTES;

/// Where the rest lies. The doorbell is a signal with no mailbox, so ringing it sends no interrupt.
const DOORBELL: usize = 64;
const HEADERS: usize = 128;
const PAYLOADS: usize = HEADERS + PACKETS * HEADER_BYTES;
pub(super) const BUFFER_BYTES: usize = PAYLOADS + PACKETS * PAYLOAD_BYTES;

const PRINTF_SERVICE: u32 = 2;

/// The fields of a slot's first word: two flags, how many words of the message follow, and the message's id.
const BEGINS: u64 = 1;
const ENDS: u64 = 2;
const LENGTH_SHIFT: u32 = 5;
const LENGTH_MASK: u64 = 7;
const ID_SHIFT: u32 = 8;

fn read(buffer: &[u8], at: usize) -> u64 {
    number(&buffer[at..])
}

fn write(buffer: &mut [u8], at: usize, value: u64) {
    buffer[at..][..8].copy_from_slice(&value.to_le_bytes());
}

pub(super) fn initialise(buffer: &mut [u8], address: u64) {
    write(buffer, HEADERS_POINTER, address + HEADERS as u64);
    write(buffer, PAYLOADS_POINTER, address + PAYLOADS as u64);
    write(buffer, DOORBELL_POINTER, address + DOORBELL as u64);
    write(buffer, INDEX_MASK, PACKETS as u64 - 1);
    // Zero ends a stack, so every pointer starts with a tag.
    for index in 0..PACKETS {
        write(buffer, HEADERS + index * HEADER_BYTES + NEXT, read(buffer, FREE_STACK));
        write(buffer, FREE_STACK, (PACKETS + index) as u64);
    }
}

/// The messages that have begun and not ended, by their ids.
#[derive(Default)]
pub(super) struct Messages {
    open: FxHashMap<u64, Vec<u8>>,
    next_id: u64,
    /// The bytes of all of them, with one more for each.
    held: usize,
}

impl Messages {
    pub fn serve(&mut self, buffer: &mut [u8], printed: &mut Vec<u8>) -> Result<(), Fault> {
        let mut pointer = read(buffer, READY_STACK);
        write(buffer, READY_STACK, 0);
        for _ in 0..PACKETS {
            if pointer == 0 {
                break;
            }
            let index = pointer as usize % PACKETS;
            let header = HEADERS + index * HEADER_BYTES;
            if read(buffer, header + SERVICE) as u32 != PRINTF_SERVICE {
                return Err(Fault::Illegal("the wave asks the host for a service other than printing"));
            }
            for lane in lanes_of(read(buffer, header + ACTIVE_LANES)) {
                let slot = PAYLOADS + index * PAYLOAD_BYTES + lane * SLOT_BYTES;
                self.receive(&mut buffer[slot..][..SLOT_BYTES], printed)?;
            }
            write(buffer, header + SERVICE, PRINTF_SERVICE.into());
            pointer = read(buffer, header + NEXT);
        }
        Ok(())
    }

    /// Answers in the slot's first word: with the message's id, or at its end with how many bytes were printed.
    fn receive(&mut self, slot: &mut [u8], printed: &mut Vec<u8>) -> Result<(), Fault> {
        let mut descriptor = read(slot, 0);
        if descriptor & BEGINS != 0 {
            descriptor = self.next_id << ID_SHIFT | (u64::from(descriptor as u8) & !BEGINS);
            self.open.insert(self.next_id, Vec::new());
            self.next_id += 1;
            self.held += 1;
        }
        let id = descriptor >> ID_SHIFT;
        let Some(message) = self.open.get_mut(&id) else {
            return Err(Fault::Illegal("the wave sends the host a part of a message that it has not begun"));
        };
        let bytes = 8 * ((descriptor >> LENGTH_SHIFT) & LENGTH_MASK) as usize;
        message.extend(&slot[8..][..bytes]);
        self.held += bytes;
        if self.held > MAX_PRINTED {
            return Err(Fault::Illegal("the wave sends the host messages that never end"));
        }
        let mut answer = descriptor;
        if descriptor & ENDS != 0 {
            let before = printed.len();
            // The first word chooses between the standard output and the standard error.
            let mut arguments = Slots(message.get(8..).unwrap_or_default());
            print(arguments.next_string().unwrap_or_default(), &mut arguments, printed);
            answer = (printed.len() - before) as u64;
            self.held -= message.len() + 1;
            self.open.remove(&id);
        }
        write(slot, 0, answer);
        Ok(())
    }
}
