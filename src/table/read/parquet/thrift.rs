//! As much of Thrift's compact protocol as it takes to measure a footer or a page.

const MAX_DEPTH: usize = 16;
pub(super) const STRUCT: u8 = 12;

/// The bytes that are left. Each method returns `None` if they end early or are damaged.
pub(super) struct Thrift<'a>(pub &'a [u8]);

impl Thrift<'_> {
    pub fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    pub fn varint(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }

    /// A signed number that may not be negative.
    pub fn count(&mut self) -> Option<u64> {
        self.varint().filter(|zigzag| zigzag % 2 == 0).map(|zigzag| zigzag / 2)
    }

    /// The type of the field after `id`, which becomes its id. `Some(None)` ends the struct.
    pub fn field(&mut self, id: &mut u64) -> Option<Option<u8>> {
        let header = self.byte()?;
        *id = match header >> 4 {
            _ if header == 0 => return Some(None),
            0 => self.varint()? / 2,
            step => *id + u64::from(step),
        };
        Some(Some(header & 0xf))
    }

    /// Knows only the types that occur in a schema or in the header of a page.
    pub fn skip(&mut self, kind: u8, depth: usize) -> Option<()> {
        match kind {
            // A boolean, whose value is its type.
            1 | 2 => {}
            3 => _ = self.byte()?,
            4..=6 => _ = self.varint()?,
            // A string.
            8 => {
                let len = self.varint()?.try_into().ok()?;
                self.0 = self.0.get(len..)?;
            }
            STRUCT if depth < MAX_DEPTH => {
                let mut id = 0;
                while let Some(kind) = self.field(&mut id)? {
                    self.skip(kind, depth + 1)?;
                }
            }
            _ => return None,
        }
        Some(())
    }
}
