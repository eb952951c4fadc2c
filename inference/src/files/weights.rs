//! Reads safetensors files one tensor at a time, so that loading never holds a second whole model.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};

use super::ModelFiles;
use crate::Error;

/// The format's own limit.
const MAX_HEADER_BYTES: u64 = 100_000_000;

/// A model's tensors, found by name with or without the base model's prefix.
pub struct Weights<'a> {
    files: &'a ModelFiles,
    tensors: HashMap<String, Location<'a>>,
}

struct Location<'a> {
    path: &'a Path,
    data_start: u64,
    info: TensorInfo,
}

impl<'a> Weights<'a> {
    /// Reads only the headers.
    pub fn open(files: &'a ModelFiles) -> Result<Self, Error> {
        let mut tensors = HashMap::new();
        for (file, path) in &files.files {
            if !file.ends_with(".safetensors") {
                continue;
            }
            let (data_start, header) = read_header(path).map_err(|e| files.unreadable(file, e))?;
            for (name, info) in header.tensors() {
                let location = Location {
                    path,
                    data_start,
                    info: info.clone(),
                };
                tensors.insert(canonical_name(&name), location);
            }
        }
        Ok(Self { files, tensors })
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.tensors.contains_key(name)
    }

    /// The tensor in row-major order, if it has this shape and every value is finite.
    pub fn values(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>, Error> {
        let table = self.read(name, shape)?;
        Ok(table.rows(0..table.len()))
    }

    pub(crate) fn table(&self, name: &str, rows: usize, width: usize) -> Result<Table, Error> {
        self.read(name, &[rows, width])
    }

    fn read(&self, name: &str, shape: &[usize]) -> Result<Table, Error> {
        let files = self.files;
        let location = self.tensors.get(&canonical_name(name));
        let location = location.ok_or_else(|| files.damaged(format!("it has no tensor {name}")))?;
        let found = &location.info.shape;
        if found != shape {
            let cause = format!("{name} has shape {found:?}, but config.json implies {shape:?}");
            return Err(files.damaged(cause));
        }
        let format = match location.info.dtype {
            Dtype::F32 => Format::F32,
            Dtype::F16 => Format::F16,
            Dtype::BF16 => Format::Bf16,
            other => {
                let cause = format!("{name} is {other:?}, not F32, F16 or BF16");
                return Err(files.unsupported(cause));
            }
        };
        let bytes = location.read().map_err(|e| files.unreadable(name, e))?;
        // Quantising would turn a NaN into an ordinary, wrong number.
        if !format.all_finite(&bytes) {
            return Err(files.damaged(format!("{name} holds a value that is not finite")));
        }
        Ok(Table {
            row_bytes: shape.last().unwrap_or(&1) * location.info.dtype.bitsize() / 8,
            format,
            bytes,
        })
    }
}

impl Location<'_> {
    fn read(&self) -> io::Result<Vec<u8>> {
        let (start, end) = self.info.data_offsets;
        let mut file = File::open(self.path)?;
        file.seek(SeekFrom::Start(self.data_start + start as u64))?;
        let mut bytes = vec![0; end - start];
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

/// A matrix kept as its file stores it, which halves the memory of 16-bit embeddings.
pub(crate) struct Table {
    bytes: Vec<u8>,
    row_bytes: usize,
    format: Format,
}

impl Table {
    pub fn len(&self) -> usize {
        self.bytes.len() / self.row_bytes
    }

    pub fn row(&self, index: usize) -> Vec<f32> {
        self.rows(index..index + 1)
    }

    pub fn rows(&self, rows: Range<usize>) -> Vec<f32> {
        let bytes = &self.bytes[rows.start * self.row_bytes..rows.end * self.row_bytes];
        match self.format {
            Format::F32 => words(bytes).map(f32::from_bits).collect(),
            Format::F16 => halves(bytes).map(from_f16).collect(),
            Format::Bf16 => halves(bytes).map(|x| f32::from_bits(x << 16)).collect(),
        }
    }
}

#[derive(Clone, Copy)]
enum Format {
    F32,
    F16,
    Bf16,
}

impl Format {
    fn all_finite(self, bytes: &[u8]) -> bool {
        // A fold vectorises, where `all` would not.
        fn check(values: impl Iterator<Item = u32>, exponent: u32) -> bool {
            values.fold(true, |finite, bits| finite & (bits & exponent != exponent))
        }
        match self {
            Self::F32 => check(words(bytes), 0x7f80_0000),
            Self::F16 => check(halves(bytes), 0x7c00),
            Self::Bf16 => check(halves(bytes), 0x7f80),
        }
    }
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().map(|&x| u32::from_le_bytes(x))
}

fn halves(bytes: &[u8]) -> impl Iterator<Item = u32> {
    let halves = bytes.as_chunks().0.iter();
    halves.map(|&x| u32::from(u16::from_le_bytes(x)))
}

/// Exact for finite values: multiplying by 2¹¹² corrects the exponent's bias, subnormals included.
fn from_f16(bits: u32) -> f32 {
    f32::from_bits((bits & 0x8000) << 16 | (bits & 0x7fff) << 13) * f32::from_bits(239 << 23)
}

/// Returns where the data starts, and the header, whose offsets then all lie within the file.
fn read_header(path: &Path) -> io::Result<(u64, Metadata)> {
    let mut file = File::open(path)?;
    let file_length = file.metadata()?.len();
    let mut length = [0; 8];
    file.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    if length > MAX_HEADER_BYTES.min(file_length) {
        return Err(io::Error::other("it is not a safetensors file"));
    }
    let mut header = vec![0; length as usize];
    file.read_exact(&mut header)?;
    let header: Metadata = serde_json::from_slice(&header)?;
    if (8 + length).checked_add(header.data_len() as u64) != Some(file_length) {
        return Err(io::Error::other("its length differs from its header's"));
    }
    Ok((8 + length, header))
}

/// Checkpoints differ in a prefix for the base model, and old ones name norms as TensorFlow did.
fn canonical_name(name: &str) -> String {
    let mut prefixes = ["bert.", "distilbert.", "model."].into_iter();
    let name = prefixes.find_map(|p| name.strip_prefix(p)).unwrap_or(name);
    name.replace(".gamma", ".weight").replace(".beta", ".bias")
}
