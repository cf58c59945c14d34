//! The rows of `benches/run.py` that the program itself cannot run.

use std::fs::File;
use std::hint::black_box;
use std::io::{BufReader, Read};
use std::path::Path;

use anyhow::{Result, ensure};
use git_crosscheck::{DumpsOptions, Input, Repository, Verdict, check_dumps};
use rayon::prelude::*;

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["library", repo, dumps] => library(repo.as_ref(), dumps.as_ref()),
        ["floor", dumps, sizes] => floor(dumps.as_ref(), sizes.as_ref()),
        ["create", sizes, directory] => create(sizes.as_ref(), directory.as_ref()),
        ["decompress", archive] => decompress(archive),
        _ => {
            println!("Run benches/run.py, which calls this.");
            Ok(())
        }
    }
}

/// Checks as a caller of the library would, with the system's allocator.
fn library(repo: &Path, dumps: &Path) -> Result<()> {
    let report = check_dumps(
        &[Repository::open(repo)?],
        &[Input::Path(dumps.into())],
        &DumpsOptions::default(),
    );
    ensure!(report.verdict == Verdict::Verified, "the dumps did not verify");
    Ok(())
}

/// Only the decompressor that `source` would use.
fn decompress(archive: &str) -> Result<()> {
    let file = BufReader::new(File::open(archive)?);
    let mut plain: Box<dyn Read> = match archive.rsplit('.').next() {
        Some("xz") => Box::new(lzma_rust2::XzReader::new(file, true)),
        Some("bz2") => Box::new(bzip2::bufread::MultiBzDecoder::new(file)),
        _ => Box::new(sirocco::inflate::Reader::new(sirocco::Format::Gzip, file)),
    };
    let mut buffer = vec![0; 256 << 10];
    while plain.read(&mut buffer)? > 0 {}
    Ok(())
}

/// What any proof must do, on all cores: read each dump, and hash objects of the listed sizes.
fn floor(dumps: &Path, sizes: &Path) -> Result<()> {
    let files = dumps.read_dir()?.collect::<Result<Vec<_>, _>>()?;
    files
        .par_iter()
        .try_for_each(|file| std::fs::read(file.path()).map(|text| drop(black_box(text))))?;

    let (sizes, content) = read_sizes(sizes)?;
    sizes.par_iter().for_each(|&size| {
        black_box(
            gix::objs::compute_hash(gix::hash::Kind::Sha1, gix::objs::Kind::Tree, &content[..size])
                .ok(),
        );
    });
    Ok(())
}

/// What any export to a directory must do, on all cores: create files of the listed sizes.
fn create(sizes: &Path, directory: &Path) -> Result<()> {
    let (sizes, content) = read_sizes(sizes)?;
    std::fs::create_dir(directory)?;
    let write = |(number, &size)| {
        std::fs::write(directory.join(format!("{number:040}.json")), &content[..size])
    };
    Ok(sizes.par_iter().enumerate().try_for_each(write)?)
}

/// The number on each line of a file, and text as long as the largest.
fn read_sizes(path: &Path) -> Result<(Vec<usize>, Vec<u8>)> {
    let listed = std::fs::read_to_string(path)?;
    let sizes = listed.lines().map(str::parse).collect::<Result<Vec<usize>, _>>()?;
    let content = listed.bytes().cycle().take(sizes.iter().copied().max().unwrap_or(0)).collect();
    Ok((sizes, content))
}
