; Triton 3.9.0
; ModuleID = 'LLVMDialectModule'
source_filename = "LLVMDialectModule"
target datalayout = "e-p3:32:32-p4:32:32-p5:32:32-p6:32:32-p7:32:32-p101:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"

@global_smem = external local_unnamed_addr addrspace(3) global [0 x i8], align 16

; Function Attrs: nounwind
define ptx_kernel void @transpose(ptr addrspace(1) %0, ptr addrspace(1) %1, ptr addrspace(1) nofree readnone captures(none) %2, ptr addrspace(1) nofree readnone captures(none) %3) local_unnamed_addr #0 !dbg !4 {
  %5 = tail call i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !dbg !11
  %6 = shl nuw nsw i32 %5, 2, !dbg !11
  %7 = and i32 %6, 508, !dbg !11
  %8 = or disjoint i32 %7, 512, !dbg !11
  %9 = zext nneg i32 %7 to i64, !dbg !12
  %10 = getelementptr [4 x i8], ptr addrspace(1) %1, i64 %9, !dbg !12
  %11 = zext nneg i32 %8 to i64, !dbg !12
  %12 = getelementptr [4 x i8], ptr addrspace(1) %1, i64 %11, !dbg !12
  %13 = getelementptr [4 x i8], ptr addrspace(1) %0, i64 %9, !dbg !13
  %14 = getelementptr [4 x i8], ptr addrspace(1) %0, i64 %11, !dbg !13
  %15 = tail call { i32, i32, i32, i32 } asm sideeffect "mov.u32 $0, 0x0;\0A\09mov.u32 $1, 0x0;\0A\09mov.u32 $2, 0x0;\0A\09mov.u32 $3, 0x0;\0A\09ld.global.v4.b32 { $0, $1, $2, $3 }, [ $4 + 0 ];", "=r,=r,=r,=r,l"(ptr addrspace(1) %13) #3, !dbg !14
  %16 = extractvalue { i32, i32, i32, i32 } %15, 0, !dbg !14
  %17 = extractvalue { i32, i32, i32, i32 } %15, 1, !dbg !14
  %18 = extractvalue { i32, i32, i32, i32 } %15, 2, !dbg !14
  %19 = extractvalue { i32, i32, i32, i32 } %15, 3, !dbg !14
  %20 = tail call { i32, i32, i32, i32 } asm sideeffect "mov.u32 $0, 0x0;\0A\09mov.u32 $1, 0x0;\0A\09mov.u32 $2, 0x0;\0A\09mov.u32 $3, 0x0;\0A\09ld.global.v4.b32 { $0, $1, $2, $3 }, [ $4 + 0 ];", "=r,=r,=r,=r,l"(ptr addrspace(1) %14) #3, !dbg !14
  %21 = extractvalue { i32, i32, i32, i32 } %20, 0, !dbg !14
  %22 = extractvalue { i32, i32, i32, i32 } %20, 1, !dbg !14
  %23 = extractvalue { i32, i32, i32, i32 } %20, 2, !dbg !14
  %24 = extractvalue { i32, i32, i32, i32 } %20, 3, !dbg !14
  %25 = shl nuw nsw i32 %5, 7, !dbg !15
  %26 = and i32 %25, 1536, !dbg !15
  %27 = shl nuw nsw i32 %5, 3, !dbg !15
  %28 = and i32 %27, 120, !dbg !15
  %29 = and i32 %5, 96, !dbg !15
  %30 = and i32 %5, 16, !dbg !15
  %31 = icmp eq i32 %30, 0, !dbg !15
  %32 = select i1 %31, i32 0, i32 2052, !dbg !15
  %33 = or disjoint i32 %26, %28, !dbg !15
  %34 = xor i32 %33, %29, !dbg !15
  %35 = or disjoint i32 %34, %32, !dbg !15
  %36 = getelementptr inbounds nuw i8, ptr addrspace(3) @global_smem, i32 %35, !dbg !15
  %37 = insertelement <1 x i32> poison, i32 %16, i64 0, !dbg !15
  store <1 x i32> %37, ptr addrspace(3) %36, align 4, !dbg !15
  %38 = xor i32 %35, 136, !dbg !15
  %39 = getelementptr inbounds nuw i8, ptr addrspace(3) @global_smem, i32 %38, !dbg !15
  %40 = insertelement <1 x i32> poison, i32 %17, i64 0, !dbg !15
  store <1 x i32> %40, ptr addrspace(3) %39, align 4, !dbg !15
  %41 = xor i32 %35, 272, !dbg !15
  %42 = getelementptr inbounds nuw i8, ptr addrspace(3) @global_smem, i32 %41, !dbg !15
  %43 = insertelement <1 x i32> poison, i32 %18, i64 0, !dbg !15
  store <1 x i32> %43, ptr addrspace(3) %42, align 4, !dbg !15
  %44 = xor i32 %35, 408, !dbg !15
  %45 = getelementptr inbounds nuw i8, ptr addrspace(3) @global_smem, i32 %44, !dbg !15
  %46 = insertelement <1 x i32> poison, i32 %19, i64 0, !dbg !15
  store <1 x i32> %46, ptr addrspace(3) %45, align 4, !dbg !15
  %47 = xor i32 %35, 4, !dbg !15
  %48 = getelementptr inbounds nuw i8, ptr addrspace(3) @global_smem, i32 %47, !dbg !15
  %49 = insertelement <1 x i32> poison, i32 %21, i64 0, !dbg !15
  store <1 x i32> %49, ptr addrspace(3) %48, align 4, !dbg !15
  %50 = xor i32 %35, 140, !dbg !15
  %51 = getelementptr inbounds nuw i8, ptr addrspace(3) @global_smem, i32 %50, !dbg !15
  %52 = insertelement <1 x i32> poison, i32 %22, i64 0, !dbg !15
  store <1 x i32> %52, ptr addrspace(3) %51, align 4, !dbg !15
  %53 = xor i32 %35, 276, !dbg !15
  %54 = getelementptr inbounds nuw i8, ptr addrspace(3) @global_smem, i32 %53, !dbg !15
  %55 = insertelement <1 x i32> poison, i32 %23, i64 0, !dbg !15
  store <1 x i32> %55, ptr addrspace(3) %54, align 4, !dbg !15
  %56 = xor i32 %35, 412, !dbg !15
  %57 = getelementptr inbounds nuw i8, ptr addrspace(3) @global_smem, i32 %56, !dbg !15
  %58 = insertelement <1 x i32> poison, i32 %24, i64 0, !dbg !15
  store <1 x i32> %58, ptr addrspace(3) %57, align 4, !dbg !15
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0), !dbg !15
  %59 = shl nuw nsw i32 %5, 5, !dbg !15
  %60 = and i32 %59, 96, !dbg !15
  %61 = shl nuw nsw i32 %5, 4, !dbg !15
  %62 = and i32 %61, 384, !dbg !15
  %63 = and i32 %5, 28, !dbg !15
  %64 = lshr exact i32 %29, 2, !dbg !15
  %65 = or disjoint i32 %60, %62, !dbg !15
  %66 = xor i32 %64, %63, !dbg !15
  %67 = or disjoint i32 %65, %66, !dbg !15
  %68 = getelementptr inbounds nuw i8, ptr addrspace(3) @global_smem, i32 %67, !dbg !15
  %69 = load i32, ptr addrspace(3) %68, align 4, !dbg !15
  %70 = xor i32 %67, 1088, !dbg !15
  %71 = getelementptr inbounds nuw i8, ptr addrspace(3) @global_smem, i32 %70, !dbg !15
  %72 = load i32, ptr addrspace(3) %71, align 4, !dbg !15
  %73 = xor i32 %67, 2052, !dbg !15
  %74 = getelementptr inbounds nuw i8, ptr addrspace(3) @global_smem, i32 %73, !dbg !15
  %75 = load i32, ptr addrspace(3) %74, align 4, !dbg !15
  %76 = xor i32 %67, 3140, !dbg !15
  %77 = getelementptr inbounds nuw i8, ptr addrspace(3) @global_smem, i32 %76, !dbg !15
  %78 = load i32, ptr addrspace(3) %77, align 4, !dbg !15
  %79 = xor i32 %67, 544, !dbg !15
  %80 = getelementptr inbounds nuw i8, ptr addrspace(3) @global_smem, i32 %79, !dbg !15
  %81 = load i32, ptr addrspace(3) %80, align 4, !dbg !15
  %82 = xor i32 %67, 1632, !dbg !15
  %83 = getelementptr inbounds nuw i8, ptr addrspace(3) @global_smem, i32 %82, !dbg !15
  %84 = load i32, ptr addrspace(3) %83, align 4, !dbg !15
  %85 = xor i32 %67, 2596, !dbg !15
  %86 = getelementptr inbounds nuw i8, ptr addrspace(3) @global_smem, i32 %85, !dbg !15
  %87 = load i32, ptr addrspace(3) %86, align 4, !dbg !15
  %88 = xor i32 %67, 3684, !dbg !15
  %89 = getelementptr inbounds nuw i8, ptr addrspace(3) @global_smem, i32 %88, !dbg !15
  %90 = load i32, ptr addrspace(3) %89, align 4, !dbg !15
  tail call void asm sideeffect "st.global.v4.b32 [ $4 + 0 ], { $0, $1, $2, $3 };", "r,r,r,r,l"(i32 %69, i32 %72, i32 %75, i32 %78, ptr addrspace(1) %10) #3, !dbg !15
  tail call void asm sideeffect "st.global.v4.b32 [ $4 + 0 ], { $0, $1, $2, $3 };", "r,r,r,r,l"(i32 %81, i32 %84, i32 %87, i32 %90, ptr addrspace(1) %12) #3, !dbg !15
  ret void, !dbg !16
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.x() #1

; Function Attrs: convergent nocallback nounwind
declare void @llvm.nvvm.barrier.cta.sync.aligned.all(i32) #2

attributes #0 = { nounwind "nvvm.reqntid"="128" }
attributes #1 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #2 = { convergent nocallback nounwind }
attributes #3 = { nounwind }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3}

!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, producer: "triton", isOptimized: true, runtimeVersion: 0, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "kernels.py", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !{i32 4, !"nvvm-reflect-ftz", i32 1}
!4 = distinct !DISubprogram(name: "transpose", linkageName: "transpose", scope: !1, file: !1, line: 26, type: !5, scopeLine: 26, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!5 = !DISubroutineType(cc: DW_CC_normal, types: !6)
!6 = !{null, !7, !7, !9, !9}
!7 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "pointer", baseType: !8, size: 64, dwarfAddressSpace: 1)
!8 = !DIBasicType(name: "float", size: 32, encoding: DW_ATE_float)
!9 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "pointer", baseType: !10, size: 64, dwarfAddressSpace: 1)
!10 = !DIBasicType(name: "unknown_type", encoding: DW_ATE_signed)
!11 = !DILocation(line: 27, column: 10, scope: !4)
!12 = !DILocation(line: 28, column: 14, scope: !4)
!13 = !DILocation(line: 28, column: 41, scope: !4)
!14 = !DILocation(line: 28, column: 33, scope: !4)
!15 = !DILocation(line: 28, column: 5, scope: !4)
!16 = !DILocation(line: 26, column: 1, scope: !4)
